/* The root of every program. A job defines only the parts that it needs: WITH_SORT, WITH_CODER
 * or WITH_DECODER. Shared headers come first, because embedding expands each file once. */
#include "common/team.h"
#include "static/model.h"

#if !defined SHAPE_CPU
#include "sort/passes.cl"
#elif defined WITH_SORT
#include "st/sort_cpu.cl"
#endif

#ifdef WITH_GATHER
#include "st/gather.cl"
#endif

#if defined WITH_CODER || defined WITH_DECODER
#include "common/direction.cl"
#include "static/tables.cl"
#endif

#ifdef WITH_CODER
#include "match/find.cl"
#include "static/encode.cl"
#include "static/runs.cl"
#endif

#ifdef WITH_DECODER
#include "static/decode.cl"
#ifdef SHAPE_CPU
#include "st/inverse_cpu.cl"
#else
#include "st/links_gpu.cl"
#include "st/walk_gpu.cl"
#endif
#endif
