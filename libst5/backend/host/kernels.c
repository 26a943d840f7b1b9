#include "backend/host/kernels.h"

#define WITH_ALL_STAGES
#include "program.cl"

#define OPENCL_KERNEL(name)
#define HOST_KERNEL(name, ...)                                                                     \
    static void run_##name(u32 group, const argument *arguments, const atomic_bool *cancel)        \
    {                                                                                              \
        current_group = group;                                                                     \
        current_cancel = cancel;                                                                   \
        name(__VA_ARGS__);                                                                         \
    }
#include "kernel_list.inc"

#ifdef AS_AVX2_PROGRAM
#define PROGRAM avx2_program
#define PROGRAM_NAME "AVX2"
#elif defined HAS_NEON
#define PROGRAM portable_program
#define PROGRAM_NAME "NEON"
#else
#define PROGRAM portable_program
#define PROGRAM_NAME "portable C"
#endif

#undef HOST_KERNEL
#define HOST_KERNEL(name, ...) [KERNEL_##name] = run_##name,
const host_program PROGRAM = {PROGRAM_NAME,
                              LANES,
                              {
#include "kernel_list.inc" // NOLINT(readability-duplicate-include)
                              }};
