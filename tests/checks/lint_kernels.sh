#!/bin/sh
# Compiles the kernels of every shape as strict OpenCL C 1.2, with warnings as errors: all of them
# together, and each stage alone in each direction, as a job may ask for it.
set -eu
if grep -rn __VA_ARGS__ --include='*.cl' --include='*.h' cl; then
    echo "OpenCL C 1.2 has no variadic macros, and NVIDIA's compiler refuses them" >&2
    exit 1
fi

check() {
    # shellcheck disable=SC2086
    clang -x cl -cl-std=CL1.2 -Xclang -cl-ext=-all -fsyntax-only -Wall -Wextra -Wshadow -Werror \
        -D__OPENCL_VERSION__=120 -DITEM_TUPLES=12 -DINTERLEAVED_BLOCKS=16 -DMATCH_ANY=24 \
        -target $shape "$@" -Icl cl/program.cl
}

stages=$(sed -n 's/^#define \(WITH_.*\)/\1/p' cl/program.cl)
for shape in 'spir64 -DSHAPE_CPU -DGROUP_ITEMS=1' 'spir64 -DSHAPE_PORTABLE -DGROUP_ITEMS=256' \
    'spir64 -DSHAPE_PORTABLE -DGROUP_ITEMS=32' \
    'nvptx64-nvidia-nvcl -DSHAPE_NVIDIA -DGROUP_ITEMS=256'; do
    check -DPAYLOAD_BYTES=1 -DWITH_ALL_STAGES -DWITH_HASH
    check -DPAYLOAD_BYTES=4 -DWITH_ALL_STAGES -DWITH_GATHER -DHAS_IMAGES
    for stage in $stages; do
        check -DPAYLOAD_BYTES=1 -DENCODES -D"$stage"
        check -DPAYLOAD_BYTES=1 -DDECODES -D"$stage"
    done
done
