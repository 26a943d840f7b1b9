#!/bin/sh
# Runs the portable kernels under Oclgrind, which finds races, overruns and divergent barriers.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Oclgrind exits 0 whatever it finds.
simulate() {
    oclgrind --data-races --log "$scratch/log" \
        "$ST5" --device=0 --shape=portable -T1 -c "$@" > "$scratch/out" || [ -n "${MAY_FAIL-}" ]
    [ ! -s "$scratch/log" ] || { head -n 40 "$scratch/log"; exit 1; }
}

{ head -c 5000 data/sample.txt; head -c 1500 data/sample.txt; head -c 2000 /dev/zero; } > "$scratch/in"
"$ST5" -b 7001 "$scratch/in" "$scratch/transformed"
"$ST5" -z -b 4001 "$scratch/in" "$scratch/compressed"
for gather in carry buffer image; do
    simulate -b 7001 --gather=$gather "$scratch/in"
    cmp "$scratch/out" "$scratch/transformed"
done
simulate -z -b 4001 "$scratch/in"
cmp "$scratch/out" "$scratch/compressed"
simulate -d "$scratch/compressed"
cmp "$scratch/out" "$scratch/in"
simulate -d --raw --index=7 "$scratch/compressed"
MAY_FAIL=yes simulate -d data/archives/bad-chunk.st5 2> "$scratch/error"
grep -q 'do not decode' "$scratch/error"
echo "Oclgrind: 7 passed, 0 failed"
