#include "items/item.h"

#ifdef ENCODES
#include "ranks/encode.cl"
#endif

#ifdef DECODES
#include "ranks/decode.cl"
#endif
