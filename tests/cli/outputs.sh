# shellcheck shell=bash disable=SC2154
# No failure leaves a partial output, or loses an old one.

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
    st5 -zf text -o link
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
    exec 4<> out
    rm out
    echo hello | st5 -zf - /dev/fd/4
    [[ $(st5cat /dev/fd/4) == hello ]]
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
    head -c 3M /dev/zero | st5 -z > text.st5
    { st5 -dc text.st5 2> log || echo $? > status; } | head -c 1 > /dev/null
    [[ ! -s log && -s status ]]
}

test_a_glob_that_matches_two_names_loses_neither() {
    mv text a.log
    echo precious > b.log
    fails 1 ' -m ' st5 -z --rm ./*.log
    [[ $(< "$scratch/error") != *' -f '* ]]
    fails 0 'kept as b.log.~1~' st5 -zf --rm ./*.log
    [[ $(< b.log.~1~) == precious ]]
    st5 -dc b.log | cmp - "$top/data/sample.txt"

    mv b.log a.st5
    echo other | st5 -z > b.st5
    cp b.st5 expected
    local number=0 command
    for command in -d -z --raw; do
        cp expected b.st5
        fails 1 ' -m ' st5 "$command" ./*.st5
        st5 -f "$command" ./*.st5 2> log
        grep -q "kept as b.st5.~$((++number))~" log
        cmp "b.st5.~$number~" expected
    done
}

test_an_older_output_needs_no_backup() {
    : > out
    silently st5 -zf text out
    fails 1 '-f replaces it' st5 -z text out
    silently st5 -f text out
    echo old > back
    silently st5 -df out back
    silently st5 -zf text -o back
    echo old > text.st5
    silently st5 -zf text
    only text text.st5 out back
}

test_file_systems_that_lack_a_call() {
    local fault
    for fault in rename-{EPERM,EOPNOTSUPP,ENOSYS,EINVAL} folder-{EINVAL,EOPNOTSUPP}; do
        with_faults "$fault" st5 -z --rm text
        with_faults "$fault" unst5 text.st5
        only text
        # The name is taken while the work runs.
        MEDDLE='echo new > out' with_faults "$fault meddle" fails 1 'File exists' st5 -z text out
        [[ $(< out) == new ]]
        rm out
    done
    cmp text "$top/data/sample.txt"
}

test_restored_files_are_sparse() {
    truncate -s 3M image
    cat text >> image
    truncate -s 6M image
    cp image second
    st5 -zm image second
    st5 -d image.st5 one
    st5 -d --no-sparse image.st5 full
    rm second
    unst5 -f image.st5 second.st5
    local name
    for name in one image second; do
        cmp "$name" full
        (($(du -k "$name" | cut -f1) < 1024))
    done
    # A file system that compresses may drop the zeros by itself.
    head -c 6M /dev/zero > zeros
    (($(du -k full | cut -f1) * 2 >= $(du -k zeros | cut -f1)))
}

test_stdout_is_always_a_prefix() {
    # A slow segment, and then quick ones that could overtake it.
    for _ in 1 2 3 4; do tr a-y b-z < text > next && mv next text && cat text; done > content
    head -c 8M /dev/zero | tr '\0' x >> content
    st5 -z -b 1M --segment-size=1M content
    st5 -dc -T4 content.st5 > part &
    local child=$!
    until [[ -s part ]] || ! kill -0 "$child" 2> /dev/null; do :; done
    kill -KILL "$child" 2> /dev/null || true
    { wait "$child" || true; } 2> /dev/null
    cmp -n "$(stat -c %s part)" part content
}
