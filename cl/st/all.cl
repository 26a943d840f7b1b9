#include "st/layout.h"

#if defined ENCODES && defined SHAPE_CPU
#include "st/sort_cpu.cl"
#elif defined ENCODES && defined WITH_SCHINDLER
#include "st/tuples_gpu.cl"
#endif

#ifdef WITH_GATHER
#include "st/gather.cl"
#endif

#if defined DECODES && defined SHAPE_CPU
#include "st/inverse_cpu.cl"
#elif defined DECODES
#include "st/links_gpu.cl"
#include "st/walk_gpu.cl"
#endif
