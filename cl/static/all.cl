#include "static/tables.cl"

#ifdef ENCODES
#include "static/encode.cl"
#include "static/runs.cl"
#endif

#ifdef DECODES
#include "static/decode.cl"
#endif
