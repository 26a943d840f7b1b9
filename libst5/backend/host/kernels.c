#include "backend/host/kernels.h"

#define WITH_SORT
#define WITH_CODER
#define WITH_DECODER
#include "program.cl"

#define B(number) arguments[number].bytes
#define V(number) arguments[number].value
#define DEFINE_ENTRY(name, ...)                                                                    \
    static void run_##name(u32 group, const host_argument *arguments)                              \
    {                                                                                              \
        current_group = group;                                                                     \
        name(__VA_ARGS__);                                                                         \
    }
#define LIST_ENTRY(name, ...) [KERNEL_##name] = run_##name,

HOST_KERNELS(DEFINE_ENTRY)

#ifdef AS_AVX2_PROGRAM
const host_program avx2_program = {"AVX2", LANES, {HOST_KERNELS(LIST_ENTRY)}};
#else
const host_program portable_program = {"portable C", LANES, {HOST_KERNELS(LIST_ENTRY)}};
#endif
