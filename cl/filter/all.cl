#include "filter/apply.cl"

#ifdef ENCODES
#include "filter/sketch.cl"
#include "filter/survey.cl"
#endif
