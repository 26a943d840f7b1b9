#include "tokens/tile.h"

#ifdef ENCODES
#include "tokens/encode.cl"
#endif

#ifdef DECODES
#include "tokens/decode.cl"
#endif
