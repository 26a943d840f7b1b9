/* The full transform on a GPU. layout_gpu.h says how the parts fit together. */
#include "bwt/keys_gpu.h"

#ifdef ENCODES
#include "bwt/blocks_gpu.cl"
#include "bwt/partition_gpu.cl"
#include "bwt/pivots_gpu.cl"
#include "bwt/windows_gpu.cl"
#endif

#ifdef DECODES
#include "bwt/inverse_gpu.cl"
#endif
