#include "static/tables.cl"

#ifdef ENCODES
#include "static/encode.cl"
#include "static/runs.cl"
#endif

#ifdef DECODES
#include "static/decode.cl"
#endif

#ifdef SHAPE_NVIDIA
#include "static/warp_model.h"
#ifdef ENCODES
#include "static/warp_encode.cl"
#endif
#ifdef DECODES
#include "static/warp_decode.cl"
#endif
#endif
