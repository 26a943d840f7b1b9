#ifdef ENCODES
#include "match/find.cl"
#endif

#ifdef DECODES
#include "match/expand.cl"
#endif
