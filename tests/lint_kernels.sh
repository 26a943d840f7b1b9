#!/bin/sh
# Compiles the kernels of every shape as strict OpenCL C 1.2, with warnings as errors.
set -eu
for shape in 'spir64 -DSHAPE_CPU -DGROUP_ITEMS=1' 'spir64 -DSHAPE_PORTABLE -DGROUP_ITEMS=256' \
    'nvptx64-nvidia-nvcl -DSHAPE_NVIDIA -DGROUP_ITEMS=256'; do
    for parts in '1 -DWITH_SORT -DWITH_CODER' '4 -DWITH_SORT -DWITH_GATHER -DHAS_IMAGES' \
        '1 -DWITH_DECODER'; do
        # shellcheck disable=SC2086
        clang -x cl -cl-std=CL1.2 -Xclang -cl-ext=-all -fsyntax-only -Wall -Wextra -Wshadow -Werror \
            -D__OPENCL_VERSION__=120 -DITEM_TUPLES=12 -DINTERLEAVED_BLOCKS=16 -DMATCH_ANY=24 \
            -target $shape -DPAYLOAD_BYTES=$parts -Icl cl/program.cl
    done
done
