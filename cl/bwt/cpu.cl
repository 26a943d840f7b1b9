/* The full transform in the CPU shape. Both directions need the first file, and embedding expands
 * it only where it is first named. */
#include "bwt/loops_cpu.h"

#ifdef ENCODES
#include "bwt/sort_cpu.cl"
#endif

#ifdef DECODES
#include "bwt/inverse_cpu.cl"
#endif
