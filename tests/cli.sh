#!/bin/bash
# Runs the test function named by $1 in a scratch folder, with $ST5 on PATH as st5.
set -eEuo pipefail
trap 'echo "cli.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR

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

test_round_trips_by_name() {
    st5 text out
    st5 -d out back
    cmp text back
    (($(stat -c %s out) > $(stat -c %s text)))
    st5 -z text
    mv text original
    st5 -d text.st5
    cmp text original
    (($(stat -c %s text.st5) < $(stat -c %s text) / 2))
    : > empty
    st5 -z empty
    st5 -dc empty.st5 | cmp - empty
}

test_pipes_give_the_same_bytes_as_files() {
    st5 -z -b 1K text
    dd if=text bs=1 status=none | st5 -z -b 1K | cmp - text.st5
    dd if=text.st5 bs=1 status=none | st5 -d - - | cmp - text
    st5 -c1 text | cat text.st5 - text.st5 | st5 -d | cmp - <(cat text text text)
    st5 -zc text text | st5 -d | cmp - <(cat text text)
    st5 -zc /proc/version | st5 -d | cmp - /proc/version
}

test_block_and_segment_edges() {
    for size in 0 99 100 101 25599 25600 25601 76799 76800 76801; do
        head -c $size text > part
        st5 -zf -b 100 part
        st5 -dc part.st5 | cmp - part
        st5 -b 100 < <(cat part) | st5 -d | cmp - part
    done
}

test_the_library_and_the_tool_share_a_format() {
    st5 -dc "$top/data/archives/good-compressed-20000.st5" | cmp - <(head -c 20000 text)
    head -c 20000 text | st5 -z | cmp - "$top/data/archives/good-compressed-20000.st5"
}

test_tar_works_both_ways() {
    mkdir from to
    cp text from/
    tar -I 'st5 -z' -cf all.tar.st5 from
    tar -I 'st5 -z' -xf all.tar.st5 -C to
    cmp text to/from/text
}

test_parallel_workers_make_one_archive() {
    parallel --will-cite --pipe --recend '' --block 50K -k -S 2/: st5 -z < text > spread.st5
    st5 -d < spread.st5 | cmp - text
    st5 -d --range=100000:60000 spread.st5 | cmp - <(head -c 160000 text | tail -c 60000)
}

test_every_device_mode_and_shape() {
    st5 -c text > expected
    for gather in buffer image carry; do
        for shape in auto portable; do
            st5 -cv --device=all --gather=$gather --shape=$shape text 2> log | cmp - expected
            grep -q "gather $gather" log
        done
    done
    st5 -dc --device=all expected | cmp - text
    st5 --list-devices | grep -q $'\tcpu\t'
}

test_everything_works_without_a_driver() {
    mkdir none
    export OCL_ICD_VENDORS=$PWD/none
    unset OCL_ICD_FILENAMES
    st5 -z text
    st5 -dc text.st5 | cmp - text
    head -c 100M /dev/zero | st5 -z -T1 | st5 -d | cmp - <(head -c 100M /dev/zero)
    fails 1 'install' st5 --device=gpu text out
    fails 1 'install' st5 --list-devices
    only none text text.st5
}

test_raw() {
    [[ $(printf banana | st5 --raw 2>&1) == 'nnbaaaprimary index: 3' ]]
    st5 --raw --verify text out 2> log
    st5 -d --raw --index="$(cut -d' ' -f3 log)" out back
    cmp text back
    fails 1 'is not in a block' st5 -d --raw --index=99999999 out bad
    fails 2 '--index' st5 -d --raw out bad
    truncate -s 513M huge
    fails 1 '512 MiB' st5 --raw huge bad
    only text out log back huge
}

test_the_input_is_never_the_output() {
    ln text hard
    ln -s text soft
    for name in text ./text hard soft; do fails 1 'is the input' st5 -f text $name; done
    fails 1 'is the input' bash -c 'st5 -zc text >> hard'
    fails 1 'is the input' bash -c 'st5 -f - soft < text'
    cmp text "$top/data/sample.txt"
}

test_an_old_output_survives_failure() {
    echo old > out
    ln -s nowhere dangling
    fails 1 'already exists' st5 text out
    fails 1 'already exists' st5 text dangling
    fails 1 'text: not st5 data' st5 -df text out
    st5 -zc -b 100 text | head -c -1 > short
    fails 1 'ends early' st5 -df short out
    [[ $(< out) == old ]]
    only text out dangling short
    ln -s out link
    st5 -zf text link
    [[ -L link ]]
    st5 -t out
}

test_write_errors_are_reported() {
    printf hello > five
    st5 -z five
    fails 1 'No space left' st5 -z five /dev/full
    fails 1 '(stdout): cannot write' bash -c 'st5 -dc five.st5 > /dev/full'
    fails 1 'cannot write' bash -c 'st5 -l five.st5 > /dev/full'
    fails 1 'cannot write' bash -c 'st5 -zc five >&-'
    fails 1 'out: cannot write: File too large' bash -c 'ulimit -f 8; st5 text out'
    fails 1 'cannot create' st5 text missing/out
    fails 1 'absent: cannot open' st5 absent out
    fails 1 'is a directory' st5 . out
    only text five five.st5
}

test_fifos_and_devices_are_written_into() {
    mkfifo -m 640 fifo
    st5 -d < fifo > back &
    st5 -z text fifo
    wait $!
    cmp text back
    [[ -p fifo && $(stat -c %a fifo) == 640 ]]
    st5 -z text /dev/null
    [[ -c /dev/null ]]
    st5 -z text /dev/stdout > out
    st5 -t out
}

test_a_signal_leaves_no_partial_file() {
    mkfifo slow
    for signal in INT TERM HUP KILL; do
        env --default-signal st5 -z -b 100 slow out &
        local child=$! status=0
        exec 3> slow
        cat text >&3
        kill -$signal $child
        { wait $child || status=$?; } 2> /dev/null
        exec 3>&-
        [[ $(kill -l $status) == "$signal" && ! -e out ]]
        [[ $signal == KILL ]] || only text slow
    done
    st5 -z text out
    st5 -t out
}

test_mode_and_time_are_kept() {
    chmod 600 text
    touch -d '2001-02-03 04:05:06.789' text
    st5 -z text
    st5 -d text.st5 back
    [[ $(stat -c '%a %y' text text.st5 back | uniq | wc -l) == 1 ]]
    (umask 027 && echo hello | st5 -z - piped)
    [[ $(stat -c %a piped) == 640 ]]
}

test_a_closed_pipe_is_quiet() {
    st5 -z text
    { st5 -dc text.st5 2> log || echo $? > status; } | head -c 1 > /dev/null
    [[ ! -s log && -s status ]]
}

test_terminals() {
    [[ $(on_terminal 'st5 -zc text; echo status $?') == *'is a terminal'*'status 1'* ]]
    [[ $(on_terminal 'st5 -d; echo status $?') == *'is a terminal'*'status 1'* ]]
    on_terminal 'st5 -zcf text' > /dev/null
    [[ $(on_terminal 'st5 -z text out') == *MB/s*ratio*left* ]]
    [[ -z $(on_terminal 'st5 -zfq text out') ]]
}

test_odd_names_work_and_print_safely() {
    for name in 'a b' 'café 日本' '-z' $'new\nline' $'\e[31m' $'\xff' "$(printf '%0250d' 0)"; do
        cp -- text "$name"
        st5 -z --rm -- "$name"
        st5 -d --rm -- "$name.st5"
        cmp -- text "$name"
    done
    LC_ALL=C fails 1 'café 日本: not st5 data' st5 -t 'café 日本'
    fails 1 'new\x0aline' st5 -t $'new\nline'
    fails 1 '\x1b[31m' st5 -t $'\e[31m'
    fails 2 '--\x1b' st5 $'--\e'
    st5 -z $'\xff'
    st5 -l $'\xff.st5' | grep -qF '\xff.st5'
}

test_many_inputs() {
    cp text a
    cp text b
    fails 1 'absent' st5 -zmk a absent b
    st5 -t a.st5 b.st5
    [[ $(st5 -l a.st5 b.st5 | wc -l) == 3 ]]
    st5 -l a.st5 | grep -Eq " $(stat -c %s text) .*% compressed .* 4M .* a.st5"
    fails 1 'does not end in .st5' bash -c 'cp a.st5 c && st5 -d c'
    fails 2 'too many names' st5 a b c
}

test_rm_needs_a_whole_output() {
    fails 1 'regular files' st5 -z --rm text /dev/null
    fails 2 '--rm' st5 -zc --rm text
    st5 -z --rm --verify text
    only text.st5
    overwrite text.st5 20000
    fails 1 'damaged' st5 -d --rm text.st5
    only text.st5
}

test_verify_writes_the_same_bytes() {
    st5 -zc --verify -b 200 text | cmp - <(st5 -zc -b 200 text)
    st5 --verify < /dev/null | st5 -t
    fails 1 'No space left' st5 -z --verify text /dev/full
}

test_other_formats_are_named() {
    printf '\x1f\x8b\x08' > a.gz
    fails 1 'gzip' st5 -d a.gz
    printf '\xfd7zXZ\0' > a
    fails 1 ' xz ' st5 -dc a
    printf 'BZh9' > a
    fails 1 'bzip2' st5 -t a
    printf '\x28\xb5\x2f\xfd' > a
    fails 1 'zstd' st5 -d a out
}

test_range_and_recover() {
    st5 -b 200 text
    st5 -d --range=50K:1000 text.st5 | cmp - <(head -c 52200 text | tail -c 1000)
    st5 -d --range=200000: < <(cat text.st5) | cmp - <(tail -c +200001 text)
    fails 1 'past the end' st5 -d --range=1G:1 text.st5
    overwrite text.st5 60000
    local status=0
    st5 -d --recover --rm text.st5 back 2> log || status=$?
    [[ $status == 3 && -e text.st5 ]]
    grep -q 'lost 51200 bytes at offset 51200' log
    cmp back <(head -c 51200 text; head -c 51200 /dev/zero; tail -c +102401 text)
}

test_bad_usage_and_limits() {
    for option in -b0 -b513M -b1X -b99999999999999999999 -T-1 --memory=x --device=tpu \
        --gather=x --shape=x --range=1 --recover --bogus -Y; do
        fails 2 '' st5 $option text out
    done
    fails 2 'needs a value' st5 -b
    fails 1 'MiB of memory, and the limit is 1 MiB' st5 -z --memory=1M text out
    only text
    st5 -z -b 512M --memory=16M text
    st5 --help | grep -q Usage
    st5 -V | grep -q '^st5 '
}

test_every_option_is_documented() {
    for option in $(st5 --help | grep -oE -- '--[a-z][a-z-]+' | sort -u); do
        grep -qF -- "$option" "$top/docs/cli.md"
        grep -qF -- "$option" "$top/cli/completion.bash"
        grep -qF -- "${option//-/\\-}" "$top/docs/st5.1"
    done
}

top=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
PATH=$(dirname "$(realpath "$ST5")"):$PATH
mkdir "$scratch/work"
cd "$scratch/work"
cp "$top/data/sample.txt" text
"$1"
