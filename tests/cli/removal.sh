# shellcheck shell=bash disable=SC2154
# An input goes only when a right output is on disk.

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

test_the_library_is_told_what_to_verify() {
    make_files tree 20
    [[ $(with_faults verify st5z -k text 2>&1) == never ]]
    [[ $(with_faults verify st5z -f text 2>&1) == untested ]]
    [[ $(with_faults verify st5z -r tree 2>&1) == untested ]]
    unst5 -r text.st5 tree
    [[ $(with_faults verify st5z -rk --verify tree 2>&1) == always ]]
    [[ $(with_faults verify st5 --raw --verify text out 2>&1) == always* ]]
    ST5_UNTESTED=1 silently st5z --device=cpu text
    st5cat text.st5 | cmp - "$top/data/sample.txt"
}

test_an_input_that_shrinks_is_an_error() {
    for _ in {1..8}; do cat text; done > long
    MEDDLE='truncate -s 1000 long' with_faults meddle fails 1 'shrank' st5 -z --verify long
    only text long
    # These end before their stated sizes, and are whole.
    local name
    for name in /proc/version /sys/devices/system/cpu/online; do
        [[ ! -r $name ]] || silently st5 -zc --verify "$name" | st5 -d | cmp - <(cat "$name")
    done
}

test_a_folder_need_not_be_readable() {
    make_files drop 20
    local names=(drop/*) as_user=()
    ((EUID != 0)) || as_user=(setpriv '--bounding-set=-dac_override,-dac_read_search')
    mv text drop/
    chmod 300 drop
    silently "${as_user[@]}" st5 -z --rm drop/text
    silently "${as_user[@]}" st5z "${names[@]}"
    chmod 700 drop
    only drop drop/text.st5 "${names[@]/%/.st5}"
}

test_the_output_is_flushed_before_the_input_goes() {
    with_faults flush-EIO fails 1 'Input/output error' st5z text
    only text
    with_faults folder-EIO fails 1 'cannot flush' st5z text
    only text text.st5
    [[ $(with_faults trace st5z -f text 2>&1 | xargs) == 'file replace folder remove' ]]
}
