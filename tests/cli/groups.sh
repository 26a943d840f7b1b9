# shellcheck shell=bash disable=SC2154
# Small files that share launches and flushes.

test_a_group_shares_one_launch_and_one_flush() {
    make_files tree 40
    with_faults trace st5z -r tree 2> log
    [[ $(grep -c launch log) == 1 && $(grep -c remove log) == 40 ]]
    # Where syncfs() cannot be trusted, each file and its folder are flushed.
    [[ $(uniq log | xargs) == 'launch all remove' || $(grep -c file log) == 40 ]]
    [[ $(uniq log | grep -c remove) == 1 && $(tail -n 1 log) == remove ]]
}

test_a_failed_flush_removes_no_input() {
    make_files tree 20
    cp -r tree original
    local status=0
    with_faults flush-EIO st5z -r tree 2> log || status=$?
    [[ $status == 1 && $(grep -c 'Input/output error' log) == 20 ]]
    diff -r -x '*.st5' tree original
}

test_one_bad_file_stops_no_other() {
    make_files tree 20
    echo old > tree/003.st5
    fails 1 '003.st5: already exists' st5z -r tree
    [[ $(< tree/003.st5) == old && $(find tree -type f ! -name '*.st5') == tree/003 ]]
    MEDDLE='echo more >> tree/003' with_faults meddle fails 1 '003: changed' st5z -f tree/003 text
    st5z -f tree/003
    overwrite tree/007.st5 150
    fails 1 '007.st5: ' st5z -rt tree
    fails 1 '007.st5: ' unst5 -r tree
    [[ $(find tree -name '*st5*') == tree/007.st5 && $(find tree -type f | wc -l) == 20 ]]
    cp text.st5 tree/007.st5
    st5z tree/000
    fails 1 '007.st5: ' unst5 --max-output=1K tree/*.st5
    unst5 tree/007.st5
    fails 1 '007.st5: cannot write: File too large' bash -c 'ulimit -f 8; st5z -r tree'
    [[ $(find tree -type f ! -name '*.st5') == tree/007 ]]
}

test_a_group_is_verified() {
    make_files tree 20
    cp -r tree original
    with_faults miscompute fails 1 '000: verification failed' st5z -rk --verify tree
    with_faults 'untested miscompute' fails 1 '000: verification failed' st5z -rf tree
    [[ $(find tree -name '000*') == tree/000 ]]
    with_faults untested silently st5z -r tree
    with_faults 'untested miscompute' fails 1 '000.st5: verification failed' unst5 -r tree
    with_faults untested silently unst5 -r tree
    diff -r tree original
}

test_many_groups_in_little_memory() {
    make_files tree/a 300
    for size in 500 600 700 701 702 1500; do
        head -c "${size}K" /dev/zero | tr '\0' x > "tree/x$size"
    done
    cp text tree/b
    cp -r tree original
    local small=(-T3 --device=host --memory=64M)
    with_faults trace st5z -r -1 "${small[@]}" --verify tree 2> log
    (($(grep -c launch log) > 6))
    cmp tree/b.st5 <(st5z -1 < text)
    silently unst5 -r "${small[@]}" tree
    diff -r tree original
}

test_groups_need_no_threads_and_few_descriptors() {
    make_files tree 100
    cp -r tree original
    with_faults no-threads silently st5z -r --device=host tree
    (ulimit -n 16 && silently unst5 -r -T16 --device=host tree)
    diff -r tree original
}

test_a_signal_during_a_group_loses_nothing() {
    make_files original 300
    cp -r original tree
    st5z -r -T8 --memory=64M -1 --device=host tree &
    local child=$!
    until [[ -e tree/020.st5 ]] || ! kill -0 "$child" 2> /dev/null; do :; done
    kill -TERM "$child" 2> /dev/null || true
    { wait "$child" || true; } 2> /dev/null
    unst5 -rf tree
    diff -r tree original
}
