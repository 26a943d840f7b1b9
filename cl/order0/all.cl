#include "order0/model.h"

#ifdef ENCODES
#include "order0/encode.cl"
#endif

#ifdef DECODES
#include "order0/decode.cl"
#endif
