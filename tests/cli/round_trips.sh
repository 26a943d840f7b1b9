# shellcheck shell=bash disable=SC2154
# Every route gives the input back.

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
    st5 -qc1 text | cat text.st5 - text.st5 | st5 -d | cmp - <(cat text text text)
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
    head -c 20000 text | st5 -z --format=1 |
        cmp - "$top/data/archives/good-compressed-20000.st5"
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

test_bench_measures_what_the_command_writes() {
    head -c 30000 text > small
    st5 --bench --device=host small > table
    [[ $(grep -c '^host ' table) == 9 && $(tail -n 1 table) == 'Every round trip'* ]]
    grep -Eq "^host +9 +$(st5z -9 < small | wc -c) " table
    st5z --bench -1 small > table
    [[ $(grep -cE '^(host|[0-9]+) +1 ' table) == $(($(st5 --list-devices | wc -l) + 1)) ]]
    : > empty
    fails 1 'is empty' st5 --bench empty
    fails 1 'on device 63' st5 --bench --device=63 small > table
    fails 2 'takes one file' st5 --bench small small
    only text small table empty
}

test_file_knows_an_archive() {
    st5 text
    [[ $(file -bm "$top/cli/share/st5.magic" text.st5) == 'st5 archive, format 1' ]]
    [[ $(file -bm "$top/cli/share/st5.magic" --mime-type text.st5) == application/x-st5 ]]
    [[ $(file -bm "$top/cli/share/st5.magic" text) != st5* ]]
}
