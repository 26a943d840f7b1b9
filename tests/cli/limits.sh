# shellcheck shell=bash disable=SC2154
# Machines that lack something, and work that must stay bounded.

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

test_the_opencl_loader_is_not_needed() {
    [[ $(readelf -d "$programs/st5") != *OpenCL* ]]
    # A loader that cannot be loaded.
    mkdir broken
    echo nonsense > broken/libOpenCL.so.1
    cp broken/libOpenCL.so{.1,}
    export LD_LIBRARY_PATH=$PWD/broken
    st5 -V > /dev/null
    st5z -c text | unst5 | cmp - text
    fails 1 'install' st5z --device=gpu text
}

test_a_full_disk_is_reported_at_once() {
    mkfifo slow
    local option
    for option in -k --verify; do
        # The input never ends, so only the error can end the command.
        exec 3<> slow
        cat text >&3 &
        fails 1 'No space left' timeout 60 st5 -z "$option" -b 1K --segment-size=200K slow /dev/full
        kill $! 2> /dev/null || true
        { wait || true; } 2> /dev/null
        exec 3>&-
    done
}

test_a_limit_on_address_space_is_planned_for() {
    ! has_sanitizer || return 0
    make_files tree 20
    for _ in {1..300}; do cat text; done > long
    cp long tree/
    (ulimit -v 1000000 && st5z -r --device=host -T16 tree)
    (ulimit -v 300000 && unst5 -r --device=host -T16 tree)
    cmp long tree/long
}

test_files_that_work_alone_work_together() {
    ! has_sanitizer || return 0
    local number limit
    mkdir tree
    for number in {1..30}; do
        cat text text text text | tail -c $((number * 30000)) > "tree/$number"
    done
    cp -r tree original
    for limit in 60000 290000; do
        (ulimit -v "$limit" && silently st5z -r -T8 tree && silently unst5 -r -T8 tree)
    done
    diff -r tree original
}

test_zeros_may_follow_an_archive() {
    st5z -k text
    truncate -s %10240 text.st5
    st5cat text.st5 | cmp - text
    st5cat < <(cat text.st5) | cmp - text
    st5z -t text.st5 text.st5
    echo more >> text.st5
    fails 1 'text.st5: ' st5z -t text.st5
}

test_max_output_stops_a_large_expansion() {
    head -c 3M /dev/zero | st5z > bomb.st5
    fails 1 'limit' unst5 --max-output=1M bomb.st5
    fails 1 'limit' st5cat --max-output=3145727 < <(cat bomb.st5) > out
    (($(stat -c %s out) < 3145728))
    only text bomb.st5 out
    unst5 --max-output=3M bomb.st5
}

test_recovery_fills_in_only_so_many_zeros() {
    fails 1 '--max-zeros' st5 -d --recover "$top/data/damaged/huge-end-marker.st5" out
    st5 -b 200 text
    overwrite text.st5 60000
    fails 1 '--max-zeros' st5 -d --recover --max-zeros=51199 text.st5 out
    only text text.st5
    local status=0
    st5 -d --recover --max-zeros=51200 text.st5 out 2> log || status=$?
    [[ $status == 3 && $(stat -c %s out) == "$(stat -c %s text)" ]]
}
