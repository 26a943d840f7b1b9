/* What the adaptive coder's kernels and their driver agree on. */
#ifndef ST5_CL_ADAPTIVE_LAYOUT_H
#define ST5_CL_ADAPTIVE_LAYOUT_H

#include "common/layout.h"

/* Part of the format. A chunk is a whole number of pages, except at the end of its stream. */
#define PAGE_BYTES 4096U
#define PAGE_COUNT_BITS 7U
#define MAX_ADAPTIVE_RUNS 65536U /* in a chunk */

#define MARK_BYTES 64U /* that one word of run ends covers */

/* A subwarp is the work-items that code one chunk together. Other shapes have one to a group. */
#define NVIDIA_GROUP_SUBWARPS 4U

/* The host has checked that both ranges lie inside their buffers. */
typedef struct adaptive_chunk {
    u32 first_byte;
    u32 bytes;
    u32 first_coded;
    u32 coded;   /* equal to `bytes` if the chunk is stored */
    u32 segment; /* decoding */
} adaptive_chunk;

#endif
