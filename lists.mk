# What the Makefile and CMakeLists.txt share. CMake reads each line as NAME := words, so use nothing
# else of make's here.
LIBRARY_SOURCES := libst5/*/*.c libst5/*/*/*.c
PUBLIC_HEADERS := libst5/st5.h libst5/st5_opencl.h libst5/st5_cuda.h
CLI_SOURCES := cli/*.c cli/*/*.c
# The program takes its grammar from the name that it is called by.
OTHER_NAMES := st5z unst5 st5cat
SCRIPTS := st5grep st5less

OS_SOURCES_Linux := os/posix/*.c os/linux/*.c
OS_SOURCES_Darwin := os/posix/*.c os/plain/*.c os/macos/*.c
OS_SOURCES_Windows := os/plain/*.c os/windows/*.c

LANGUAGE_FLAGS := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
INCLUDE_FOLDERS := . libst5 cl
WARNINGS := -Wall -Wextra -Wstrict-prototypes -Wmissing-prototypes -Wvla

# On x86-64, the host's kernels are compiled once more.
AVX2_SOURCE := libst5/backend/host/kernels.c
AVX2_FLAGS := -DAS_AVX2_PROGRAM -mavx2 -mbmi -mbmi2 -mpopcnt

# The kernels' signatures are read from each shape, the host's first.
SHAPES := CPU PORTABLE NVIDIA
EXPAND_FLAGS := -E -P -x c -D__OPENCL_VERSION__=120 -DWITH_ALL_STAGES
EXPAND_CPU := -DSHAPE_CPU
EXPAND_PORTABLE := -DSHAPE_PORTABLE -DWITH_GATHER -DHAS_IMAGES -DWITH_HASH
EXPAND_NVIDIA := -DSHAPE_NVIDIA -DWITH_GATHER -DHAS_IMAGES -DWITH_HASH
