#include "adaptive/model.h"

#ifdef ENCODES
#include "adaptive/encode.cl"
#endif

#ifdef DECODES
#include "adaptive/decode.cl"
#endif
