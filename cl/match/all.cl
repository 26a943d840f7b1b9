#ifdef ENCODES
#include "match/find.cl"
#include "match/parse.cl"
#include "match/weigh.cl"
#endif

#ifdef DECODES
#include "match/expand.cl"
#endif
