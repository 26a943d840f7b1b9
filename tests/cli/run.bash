#!/bin/bash
# Runs the test function $2 of the file $1 in a scratch folder, with $ST5 on PATH as st5.
set -eEuo pipefail
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

# Expects the command to end with the status, and its one line on stderr to hold the words.
fails() {
    local expected=$1 words=$2 status=0
    shift 2
    "$@" 2> "$scratch/error" || status=$?
    [[ $status == "$expected" && $(wc -l < "$scratch/error") == 1 &&
        $(< "$scratch/error") == *"$words"* ]] ||
        { echo "$* gave $status: $(< "$scratch/error")" >&2; return 1; }
}

# Expects the folder to hold exactly these names, so no partial or temporary file.
only() {
    [[ $(find . -mindepth 1 -printf '%P\n' | sort) == "$(printf '%s\n' "$@" | sort)" ]]
}

overwrite() {
    printf 'damage' | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

on_terminal() {
    script -qec "$1" /dev/null < /dev/null
}

# Expects success, and nothing on stderr.
silently() {
    if ! "$@" 2> "$scratch/error" || [[ -s $scratch/error ]]; then
        echo "$* failed, or said: $(head -n 3 "$scratch/error")" >&2
        return 1
    fi
}

# Runs the rest with st5 and its other names built to misbehave: see tests/cli/faults.c.
with_faults() {
    FAULTS=$1 PATH=$programs/faulty:$PATH "${@:2}"
}

# The limits of a process mean something else to a sanitizer, which reserves terabytes.
has_sanitizer() {
    grep -qaE '__[at]san_init' "$programs/st5"
}

# Fills the folder $1 with $2 different files, named from 000 up.
make_files() {
    mkdir -p "$1"
    head -c $(($2 * 700)) "$top/data/sample.txt" | split -b 700 -a 3 -d - "$1/"
}

top=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
programs=$(dirname "$(realpath "$ST5")")
PATH=$programs:$PATH
unset ST5_LEVEL ST5_THREADS ST5_DEVICE
# shellcheck source=/dev/null
source "$1"
mkdir "$scratch/work"
cd "$scratch/work"
cp "$top/data/sample.txt" text
"$2"
