#!/bin/sh
# Compares every mode on an OpenCL driver with the host: drivers.sh NAME FOLDER.
# FOLDER comes from fetch_driver.sh, $ST5 is the tool, and $RUN_TESTS the suite.
set -eu
name=$1
run=$2/run
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0
failed=0

# Text, long repeats, runs, machine code and records: something for each stage, over many tiles.
input=$scratch/input
{
    cat data/sample.txt
    head -c 30001 /dev/zero
    head -c 200000 "$ST5"
    seq 100000 110000
    head -c 70001 data/sample.txt
} > "$input"

count() {
    if "$@"; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "$name: FAILED: $*" >&2
    fi
}

# The log must show that the driver did the work, in this shape.
on_driver() {
    expected=$1
    shape=$2
    shift 2
    timeout 600 "$run" "$ST5" -v -c --device=all --shape="$shape" "$@" \
        > "$scratch/made" 2> "$scratch/log" &&
        cmp "$scratch/made" "$expected" >&2 && grep -q "shape $shape" "$scratch/log" &&
        ! grep -q "on host" "$scratch/log" && return
    cat "$scratch/log" >&2
    return 1
}

check_mode() {
    shape=$1
    shift
    archive=$scratch/$(echo "archive$*" | tr -d ' ')
    "$ST5" -qc --device=host "$@" "$input" > "$archive"
    count on_driver "$archive" "$shape" "$@" "$input"
    count on_driver "$input" "$shape" -d "$archive"
}

is_refused() {
    ! "$run" "$ST5" -c --device=all "$input" > "$scratch/made" 2> "$scratch/log" &&
        grep -q 'Mesa 22' "$scratch/log"
}

if [ "$name" = mesa22 ]; then
    count is_refused
else
    # Mesa poses as a GPU. The others would choose the CPU shape.
    shapes='portable cpu'
    [ "$name" != mesa25 ] || shapes=portable
    for each in $shapes; do
        "$ST5" -qc --device=host -1 "$input" > "$scratch/archive"
        for gather in buffer image; do
            count on_driver "$scratch/archive" "$each" -1 --gather=$gather "$input"
        done
        check_mode "$each" -1
        check_mode "$each" --order=full --block-size=200001
        check_mode "$each" -z --format=1 --block-size=3001
        for filter in auto x86 arm64 planes:3; do
            check_mode "$each" -z --coder=static --filter=$filter
        done
        check_mode "$each" -z --order=full --coder=adaptive
        check_mode "$each" -z --order=full --coder=adaptive --block-size=3001
    done
    # No command line reaches the kernel that copies between a caller's buffers.
    count env CK_RUN_SUITE=batches CK_RUN_CASE=copies "$run" "$RUN_TESTS"
fi
echo "$name: $passed passed, $failed failed"
[ "$failed" = 0 ]
