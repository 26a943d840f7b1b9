# shellcheck shell=bash disable=SC2154
# Other processes, and other users, that touch the same files.

test_processes_share_one_descriptor() {
    local name
    for name in a b c d; do tr -c "$name" "$name" < text > next && mv next "$name"; done
    printf '%s\n' a b c d | xargs -P4 -n1 st5z -c > all.st5
    st5z a b c d
    printf '%s\n' [a-d].st5 | xargs -P4 -n1 st5cat > all
    st5cat all.st5 > again
    for name in a b c d; do
        [[ $(tr -cd "$name" < all | wc -c) == "$(stat -c %s text)" ]]
        [[ $(tr -cd "$name" < again | wc -c) == "$(stat -c %s text)" ]]
    done
}

test_a_log_that_is_also_stdout_keeps_its_lines() {
    st5z -k text
    mkfifo slow
    {
        echo before
        st5cat slow &
        exec 3> slow
        cat text.st5 >&3
        echo during
        head -c 100 text.st5 >&3
        exec 3>&-
        wait $! || echo failed
    } > log 2> /dev/null
    [[ $(head -n 1 log) == before && $(tail -c 7 log) == failed ]]
    (($(stat -c %s log) == $(stat -c %s text) + 21))
}

# Starts a process that maps the file $1 for writing, and closes it. Each line that is written to
# descriptor 5 makes it change a byte, and answer on descriptor 6.
start_mapper() {
    mkfifo ../ask ../answer
    python3 -c 'import ctypes, os, sys
map_file = ctypes.CDLL(None).mmap
map_file.restype = ctypes.POINTER(ctypes.c_ubyte)
descriptor = os.open(sys.argv[1], os.O_RDWR)
page = map_file(None, ctypes.c_size_t(4096), 3, 1, descriptor, ctypes.c_long(0))
os.close(descriptor)
for line in sys.stdin:
    page[0] ^= 1
    print(flush=True)' "$1" < ../ask > ../answer &
    exec 5> ../ask 6< ../answer
    echo >&5 && read -r <&6
}

test_an_input_that_is_being_written_stays() {
    make_files tree 20
    st5z -k text
    mv text.st5 other.st5
    exec 3>> text 4>> tree/007 5>> other.st5
    fails 1 'text: is open for writing' st5z -f text
    fails 1 'other.st5: is open for writing' unst5 other.st5
    fails 1 '007: is open for writing' st5z -r tree
    [[ $(find tree -name '007*') == tree/007 && ! -e text.st5 ]]
    silently st5z -k text
    exec 3>&- 4>&- 5>&-
    start_mapper text
    fails 1 'text: is open for writing' st5z -f text
    # Its page is dirty already, so no time shows this.
    MEDDLE='echo >&5 && read line <&6' with_faults meddle fails 1 'changed in place' st5z -kf text
    exec 5>&-
    wait
    silently st5z -f text
}

test_a_writer_that_comes_late_keeps_the_input() {
    make_files tree 20
    mkfifo hold
    exec 3<> hold
    local name
    for name in text tree/000; do
        MEDDLE="exec 4>> $name; read line < hold &" with_faults meddle \
            fails 1 "$name: is open for writing" st5z -r "${name%/*}"
        echo >&3
        [[ -e $name ]]
    done
}

test_two_versions_are_never_mixed() {
    # The pause outlasts a tick of the file system's clock.
    local write='sleep 0.02; printf %4s $$ | dd of=text conv=notrunc status=none' option
    for option in -k --verify --rm; do
        for MEDDLE in "$write" "$write; echo more >> text" \
            "touch -r text ../then; $write; touch -r ../then text"; do
            cp "$top/data/sample.txt" text
            MEDDLE=$MEDDLE with_faults meddle fails 1 'changed in place' st5 -z "$option" text
            only text
        done
    done
    MEDDLE=$write with_faults meddle fails 1 'changed in place' st5z -c text > ../out
    MEDDLE='sleep 0.02; chmod 600 text' with_faults meddle fails 0 'changed while' st5z -k text
    export MEDDLE='echo more >> text'
    with_faults meddle fails 0 'warning: text: changed while' st5z -kf text
    with_faults meddle fails 0 'warning: text: changed while' st5z -c text > ../out
    with_faults meddle fails 1 'changed while it was being read, so' st5z -f text
    only text text.st5
}

test_an_input_may_be_moved_while_it_goes_to_stdout() {
    local change
    for change in 'mv a b' 'mv a b; touch a' 'ln a b' 'rm a' 'chmod 700 a'; do
        cp text a
        MEDDLE="sleep 0.02; $change" with_faults meddle fails 0 'changed while' st5z -c a > out
        st5cat out | cmp - text
        rm -f a b
    done
    MEDDLE='sleep 0.02; touch -r text a; printf x 1<> text; touch -r a text' with_faults meddle \
        fails 1 'changed in place' st5z -c text > out
}

test_nobody_gains_access() {
    make_files tree 20
    # Some file systems have no ACLs.
    setfacl -m u:12345:r,g::-,o::- text tree/00? 2> /dev/null || return 0
    chmod 640 tree/01?
    setfacl -d -m u:54321:rw . tree
    getfacl -c text tree/* > ../before
    st5z -r text tree
    getfacl -c text.st5 tree/* | cmp - ../before
    unst5 -r text.st5 tree
    getfacl -c text tree/* | cmp - ../before
    with_faults acl-EOPNOTSUPP st5z text
    [[ $(stat -c %a text.st5) == 600 ]]
}

test_nobody_gains_access_to_what_a_pipe_brings() {
    umask 022
    install -m 600 /dev/null private
    echo secret | st5z -fo private
    [[ $(stat -c %a private) == 600 ]]
    only text private
    setfacl -d -m u:12345:r,g::-,o::- . 2> /dev/null || return 0
    echo secret > by_shell
    echo secret | st5z -o by_st5
    [[ $(getfacl -c by_st5) == "$(getfacl -c by_shell)" ]]
    only text private by_shell by_st5
}

test_pipes_grow_only_for_long_streams() {
    local measure='import fcntl, sys
sys.stdin.buffer.read()
print(fcntl.fcntl(0, fcntl.F_GETPIPE_SZ))' usual
    usual=$(: | python3 -c "$measure")
    [[ $(st5z < text | st5cat | python3 -c "$measure") == "$usual" ]]
    (($(head -c 20M /dev/zero | st5z -1 | st5cat | python3 -c "$measure") > usual))
}
