#!/bin/sh
# Runs the portable kernels under Oclgrind, which finds races, overruns and divergent barriers.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0

# Oclgrind exits 0 whatever it finds. It aborts if two queues of one context run kernels at once, so
# give it one short input, which gets one worker: -T1 still allows a GPU two.
simulate() {
    oclgrind --data-races --log "$scratch/log" \
        "$ST5" --device=0 --shape=portable -T1 -c "$@" > "$scratch/out" || [ -n "${MAY_FAIL-}" ]
    [ ! -s "$scratch/log" ] || { echo "st5 $*"; head -n 40 "$scratch/log"; exit 1; }
    passed=$((passed + 1))
}

# Both take the input and then the options, and leave the host's archive in $scratch/archive.
encode() {
    "$ST5" -qc --device=host "$@" > "$scratch/archive"
    simulate -q "$@"
    cmp "$scratch/out" "$scratch/archive"
}

round_trip() {
    encode "$@"
    simulate -d "$scratch/archive"
    cmp "$scratch/out" "$1"
}

text=$scratch/text
{ head -c 5000 data/sample.txt; head -c 1500 data/sample.txt; head -c 2000 /dev/zero; } > "$text"
tail -c 3000 "$text" > "$scratch/short"
head -c 400 "$text" > "$scratch/tiny"
for n in $(seq 60); do printf 'call \350\020\002\000\000 %s ' "$n"; done > "$scratch/code"

encode "$text" -b 7001
for gather in buffer image; do
    simulate -q -b 7001 --gather=$gather "$text"
    cmp "$scratch/out" "$scratch/archive"
done
round_trip "$text" -z -b 4001 --coder=static
# Any bytes are a column, so these walk through nonsense.
for order in 1 5 8 full; do
    simulate -d --raw --order=$order --index=7 "$scratch/archive"
done
for order in 2 8 full; do
    round_trip "$scratch/short" --order=$order
done
encode "$scratch/short" --order=7
simulate -q --order=7 --gather=buffer "$scratch/short"
cmp "$scratch/out" "$scratch/archive"
round_trip "$scratch/tiny" -z --coder=adaptive
for filter in x86 planes:3; do
    round_trip "$scratch/code" -z --coder=adaptive --filter=$filter
done
for n in $(seq 50); do echo "07:$((10 + n)):03,-$((n * n)).25,$((n % 3 * 500)),x"; done > "$scratch/table"
round_trip "$scratch/table" -z --format=3 --filter=columns+numbers
seq 1000 1900 > "$scratch/count"
round_trip "$scratch/count" -z
for filter in planes tokens ranks; do
    "$ST5" -dc --device=host "data/archives-3/good-array-$filter.st5" > "$scratch/array"
    round_trip "$scratch/array" -z --filter=$filter --coder=order0
done
"$ST5" -dc --device=host data/archives-3/good-four-tables.st5 > "$scratch/array"
round_trip "$scratch/array" -z --filter=none --coder=order0
MAY_FAIL=yes simulate -d data/archives/bad-chunk.st5 2> "$scratch/error"
grep -q 'do not decode' "$scratch/error"
echo "Oclgrind: $passed passed, 0 failed"
