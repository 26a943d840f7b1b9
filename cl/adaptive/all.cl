#include "adaptive/model.h"

#ifdef ENCODES
#include "adaptive/chunks.cl"
#include "adaptive/range_writer.h"
#ifdef SHAPE_NVIDIA
#include "adaptive/warp_encode.cl"
#else
#include "adaptive/encode.cl"
#endif
#endif

#ifdef DECODES
#include "adaptive/decode.cl"
#endif
