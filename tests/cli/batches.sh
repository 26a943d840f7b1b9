# shellcheck shell=bash disable=SC2154
# Small files that share launches and flushes.

test_files_share_one_batch_and_one_flush() {
    make_files tree 40
    with_faults trace st5z -r tree 2> log
    [[ $(grep -c batch log) == 1 && $(grep -c remove log) == 40 ]]
    # Where syncfs() cannot be trusted, each file and its folder are flushed.
    [[ $(uniq log | xargs) == 'batch all file remove' || $(grep -c file log) == 40 ]]
    [[ $(uniq log | grep -c remove) == 1 && $(tail -n 1 log) == remove ]]
}

test_a_failed_flush_removes_no_input() {
    make_files tree 20
    cp -r tree original
    local status fault
    for fault in '' overlay old; do
        status=0
        with_faults "flush-EIO $fault" st5z -r tree 2> log || status=$?
        [[ $status == 1 && $(grep -c 'Input/output error' log) == 20 ]]
        diff -r tree original
    done
    for fault in overlay old; do
        with_faults "trace $fault" st5z -r tree 2> log
        [[ $(grep -c file log) == 20 && $(< log) != *all* ]]
        unst5 -r tree
    done
}

test_an_old_output_is_replaced_only_after_a_flush() {
    make_files tree 20
    st5z -rk tree text
    date | tee -a text tree/0?? > /dev/null
    cp -r . ../before
    local option
    for option in -k --rm; do
        with_faults flush-EIO fails 1 'Input/output error' st5z -f "$option" text
        with_faults flush-EIO st5z -rf "$option" tree 2> /dev/null && false
        diff -r . ../before
    done
}

test_the_same_command_finishes_an_interrupted_run() {
    make_files tree 30
    ln tree/029 spared
    cp -r tree original
    st5z -k1 tree/00?
    echo older | st5z > tree/010.st5
    head -c 699 tree/011 | st5z > tree/011.st5
    cat tree/012 tree/012 | st5z > tree/012.st5
    touch tree/013.st5
    touch -r tree/014 tree/014.st5 # as a power cut leaves it
    with_faults flush-EIO st5z tree/00? 2> log && false
    [[ $(grep -c 'Input/output error' log) == 10 ]]
    st5z -r tree 2> log && false
    [[ $(grep -c 'already exists' log) == 4 && $(st5cat tree/010.st5) == older ]]
    [[ $(cd tree && echo ???) == '010 011 012 013 029' ]]
    rm tree/01[0-3].st5
    unst5 -k tree/01?.st5
    silently unst5 -r tree
    diff -r tree original
}

test_no_run_replaces_its_own_output() {
    make_files tree 20
    st5z -r tree
    local others
    for others in '' 'tree/*'; do
        echo first | st5z > c.x
        echo second | st5z > c.st5
        echo old > c
        # shellcheck disable=SC2086
        fails 1 'c: is already the output of another input' unst5 -f -S .x c.x $others c.st5
        [[ $(st5cat -f c c.* | sort | xargs) == 'first second' ]]
        rm c c.*
    done
    # Nor an empty one, which looks like what a power cut leaves.
    st5z < /dev/null > c.st5.x
    echo second | st5z > c.st5.st5
    touch -r c.st5.x c.st5.st5
    fails 1 'is already the output of another input' unst5 -S .x c.st5.x c.st5.st5
    [[ -e c.st5 && ! -s c.st5 && -e c.st5.st5 ]]
}

test_one_bad_file_stops_no_other() {
    make_files tree 20
    echo old > tree/003.st5
    fails 1 '003.st5: already exists' st5z -r tree
    [[ $(< tree/003.st5) == old && $(find tree -type f ! -name '*.st5') == tree/003 ]]
    MEDDLE='truncate -s 9 tree/003' with_faults meddle fails 1 '003: shrank' st5z -f tree/003 text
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

test_what_a_batch_cannot_finish_runs_alone() {
    make_files tree 20
    cp -r tree original
    echo more >> original/000
    MEDDLE='echo more >> tree/000' with_faults meddle silently st5z -r tree
    with_faults no-memory silently unst5 -r tree
    ln -s /dev/stdout tree/003.st5
    ln -s /dev/stdout tree/004.st5
    st5 -zm tree/00? | st5cat | cmp - <(cat tree/00[34])
    rm tree/*.st5
    diff -r tree original
}

test_many_batches() {
    mkdir tree
    seq 4100 | split -l 1 -a 4 - tree/
    chmod u+s tree/aaaa
    with_faults trace st5z -r tree 2> log && false
    [[ $(grep -c batch log) == 2 && $(grep -cx remove log) == 4099 ]]
    silently st5z -f tree/aaaa
    cat tree/* | st5cat | cmp - <(seq 4100)
}

test_batches_follow_one_another() {
    local name fault
    for fault in '' no-threads; do
        # With this padding, two fill a batch.
        for name in {1..9}; do echo "$name" | st5z > "$name.st5" && truncate -s 22M "$name.st5"; done
        echo old > ./3
        with_faults "$fault" fails 1 '3: already exists' unst5 --device=host [1-9].st5
        only text 3.st5 {1..9}
        [[ $(cat [1-9] | xargs) == '1 2 old 4 5 6 7 8 9' ]]
        rm [1-9]*
    done
}

test_a_batch_in_little_memory() {
    make_files tree/a 300
    for size in 500 600 700 701 702 1500; do
        head -c "${size}K" /dev/zero | tr '\0' x > "tree/x$size"
    done
    cp text tree/b
    cp -r tree original
    local small=(-T3 --device=host --memory=64M)
    silently st5z -r -1 "${small[@]}" --verify tree
    cmp tree/b.st5 <(st5z -1 < text)
    silently unst5 -r "${small[@]}" tree
    diff -r tree original
}

test_batches_need_no_threads_and_few_descriptors() {
    make_files tree 100
    cp -r tree original
    with_faults no-threads silently st5z -r --device=host tree
    (ulimit -n 16 && silently unst5 -r -T16 --device=host tree)
    diff -r tree original
}

test_a_signal_during_a_batch_loses_nothing() {
    make_files original 300
    cp -r original tree
    st5z -r -T8 --memory=64M -1 --device=host tree &
    local child=$!
    until [[ -e tree/020.st5 ]] || ! kill -0 "$child" 2> /dev/null; do :; done
    kill -TERM "$child" 2> /dev/null || true
    { wait "$child" || true; } 2> /dev/null
    silently st5z -r tree
    unst5 -r tree
    diff -r tree original
}
