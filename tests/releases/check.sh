#!/bin/sh
# Runs the earlier releases' programs from the build folder $1, and compares this release's bytes
# with theirs.
set -eu
st5=$1/st5
programs=$1/tests/releases
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for program in 1.0/client 1.1/client 1.1/readme 1.1/one_shot 1.1/batch 1.1/messages \
    1.1/device_buffers; do
    "$programs/$program" > /dev/null || { echo "$program failed" && exit 1; }
done
"$programs/1.1/streaming" < data/sample.txt > "$scratch/text.st5"
"$st5" -dc "$scratch/text.st5" | cmp - data/sample.txt
"$programs/1.1/reader" "$scratch/text.st5" > "$scratch/tail"
tail -c 1000 data/sample.txt | cmp - "$scratch/tail"

# The inputs of bytes.txt. `mixed` has something for each filter, and `long` takes two segments.
: > "$scratch/empty"
printf x > "$scratch/byte"
cp data/sample.txt "$scratch/text"
seq 2400000 > "$scratch/long"
for name in filter-x86 filter-records filter-arm64 filter-counter stored full-static; do
    "$st5" -dc "data/archives-2/good-$name.st5"
done | cat - data/sample.txt data/sample.txt > "$scratch/mixed"

count=0
while read -r expected input options; do
    rm -f "$scratch/archive"
    # shellcheck disable=SC2086
    "$st5" $options "$scratch/$input" "$scratch/archive"
    "$st5" -dc "$scratch/archive" | cmp - "$scratch/$input"
    found=$(sha256sum < "$scratch/archive" | cut -c 1-16)
    [ "$found" = "$expected" ] || { echo "st5 $options on $input: not release 1.1's bytes" && exit 1; }
    count=$((count + 1))
done < tests/releases/1.1/bytes.txt
echo "earlier releases: their programs work, and $count archives have their bytes"
