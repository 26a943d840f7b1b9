#include "sort/digits.cl"
#include "sort/passes.cl"

#ifdef SHAPE_PORTABLE
#include "sort/count_tiles.cl"
#endif
