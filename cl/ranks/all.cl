#include "items/item.h"

#ifdef ENCODES
#include "ranks/encode.cl"
#include "ranks/sort.cl"
#endif

#ifdef DECODES
#include "ranks/decode.cl"
#endif
