#!/bin/sh
# Compares every mode on an OpenCL driver with the host: drivers.sh NAME FOLDER.
# FOLDER comes from fetch_driver.sh, and $ST5 is the tool.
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

# A kernel that needed a retry in a simpler shape would pass unseen, so the log must name this one.
on_driver() {
    expected=$1
    shape=$2
    shift 2
    timeout 600 "$run" "$ST5" -v -c --device=all --shape="$shape" "$@" \
        > "$scratch/made" 2> "$scratch/log" &&
        cmp "$scratch/made" "$expected" >&2 && grep -q "shape $shape" "$scratch/log" && return
    cat "$scratch/log" >&2
    return 1
}

round_trip() {
    shape=$1
    shift
    "$ST5" -c --device=host "$@" "$input" > "$scratch/archive"
    count on_driver "$scratch/archive" "$shape" "$@" "$input"
    on_driver "$input" "$shape" -d "$scratch/archive" || ! echo "when decoding $*" >&2
}

check_mode() {
    count round_trip "$@"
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
        "$ST5" -c --device=host -1 "$input" > "$scratch/archive"
        for gather in buffer image; do
            count on_driver "$scratch/archive" "$each" -1 --gather=$gather "$input"
        done
        check_mode "$each" -1
        check_mode "$each" -z
        check_mode "$each" -z --block-size=3001
    done
fi
echo "$name: $passed passed, $failed failed"
[ "$failed" = 0 ]
