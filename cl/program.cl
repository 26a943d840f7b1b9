/* The root of every program. A job defines only the parts that it needs: WITH_SORT, WITH_CODER
 * or WITH_DECODER. Shared headers come first, because embedding expands each file once. */
#include "model.h"
#include "team.h"

#if !defined SHAPE_CPU
#include "sort_gpu.cl"
#elif defined WITH_SORT
#include "sort_cpu.cl"
#endif

#ifdef WITH_GATHER
#include "gather.cl"
#endif

#if defined WITH_CODER || defined WITH_DECODER
#include "direction.cl"
#include "tables.cl"
#endif

#ifdef WITH_CODER
#include "encode.cl"
#include "repeats.cl"
#include "runs.cl"
#endif

#ifdef WITH_DECODER
#include "decode.cl"
#ifdef SHAPE_CPU
#include "inverse_cpu.cl"
#else
#include "links_gpu.cl"
#include "walk_gpu.cl"
#endif
#endif
