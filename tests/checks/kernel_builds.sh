#!/bin/sh
# Builds the kernels for GPUs that are not at hand: NVIDIA's Pascal, and AMD's GCN and RDNA.
# $PTXAS is NVIDIA's assembler, and $LIBCLC the folder of OpenCL's built-in functions.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0

compile() {
    library=$1
    shift
    clang -x cl -cl-std=CL1.2 -O2 -S -w -Xclang -mlink-builtin-bitcode -Xclang "$LIBCLC/$library" \
        -D__OPENCL_VERSION__=120 -DGROUP_ITEMS=256 -DMATCH_ANY=0 -Icl "$@" cl/program.cl \
        -o "$scratch/code"
}

# The assembler refuses an instruction that the card lacks, and more than its local memory.
# libclc has no get_global_offset() for NVIDIA.
for_nvidia() {
    compile nvptx64--nvidiacl.bc -target nvptx64-nvidia-nvcl -march=sm_61 \
        -Xclang -target-feature -Xclang +ptx63 -DSHAPE_NVIDIA -DINTERLEAVED_BLOCKS=16 \
        '-Dget_global_offset(dimension)=0UL' "$@"
    "$PTXAS" -arch=sm_61 "$scratch/code" -o "$scratch/binary"
    passed=$((passed + 1))
}

for_amd() {
    compile amdgcn--amdhsa.bc -target amdgcn-amd-amdhsa -nogpulib -DSHAPE_PORTABLE \
        -DINTERLEAVED_BLOCKS=1 "$@"
    awk '$1 == ".amdhsa_kernel" { kernel = $2 }
        $1 == ".amdhsa_group_segment_fixed_size" && $2 > 32768 {
            print kernel " takes " $2 " bytes of local memory; OpenCL promises 32768"
            bad = 1
        }
        END { exit bad || kernel == "" }' "$scratch/code"
    passed=$((passed + 1))
}

# The tunings are the defaults of libst5/backend/opencl/shapes.c.
carrying='-DPAYLOAD_BYTES=1 -DWITH_ALL_STAGES -DWITH_HASH'
gathering='-DPAYLOAD_BYTES=4 -DENCODES -DWITH_ST5 -DWITH_GATHER'
# shellcheck disable=SC2086
{
    for_nvidia -DITEM_TUPLES=22 $carrying
    for_nvidia -DITEM_TUPLES=18 $gathering
    for card in gfx906 gfx1030; do
        for_amd -mcpu=$card -DITEM_TUPLES=14 $carrying
        for_amd -mcpu=$card -DITEM_TUPLES=10 $gathering
    done
}
echo "kernel builds: $passed passed, 0 failed"
