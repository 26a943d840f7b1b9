# shellcheck shell=bash disable=SC2154
# -m, -r and lists of names.

test_many_inputs() {
    cp text a
    cp text b
    fails 1 'absent' st5 -zmk a absent b
    st5 -t a.st5 b.st5
    [[ $(st5 -l a.st5 b.st5 | wc -l) == 3 ]]
    st5 -l a.st5 | grep -Eq " $(stat -c %s text) .*% compressed .* 8M .* a.st5"
    fails 1 'does not end in .st5' bash -c 'cp a.st5 c && st5 -d c'
    fails 2 'too many names' st5 a b c
}

test_a_tree_comes_back_as_it_was() {
    make_files tree/a 40
    make_files tree/a/b/c 3
    : > tree/empty
    cp text $'tree/odd\nname'
    chmod 640 tree/a/001
    touch -d '2001-02-03 04:05:06.789' tree/a/002
    cp -a tree original
    silently st5z -r tree
    [[ -z $(find tree -type f ! -name '*.st5') ]]
    cmp tree/a/007.st5 <(st5z < original/a/007)
    silently st5z -r tree
    silently st5z -rt tree
    [[ $(st5z -rl tree | wc -l) == 46 ]]
    silently unst5 -r tree/
    diff -r tree original
    [[ $(cd tree && find . -type f -printf '%p %m %T@\n' | sort) == \
        "$(cd original && find . -type f -printf '%p %m %T@\n' | sort)" ]]
}

test_a_tree_may_be_deeper_than_a_name() {
    local name
    name=$(printf '%0200d' 0)
    (for _ in {1..22}; do mkdir "$name" && cd "$name" && echo deep > file || exit; done)
    fails 1 'too long' st5z -r "$name"
    [[ $(find "$name" -name file.st5 | wc -l) == 20 ]]
}

test_recursion_follows_no_link() {
    mkdir tree outside
    echo precious | tee outside/file tree/file tree/other > /dev/null
    ln -s ../outside tree/folder
    ln -s ../outside/file tree/link
    ln -s ../outside/file tree/file.st5
    ln -s tree root
    mkfifo tree/fifo
    fails 0 'root: skipped: it is a symbolic link' st5z -r root
    silently st5 -zrf --rm tree
    [[ $(< outside/file) == precious ]]
    only text root outside outside/file tree tree/{folder,link,fifo,file.st5,other.st5}
    fails 1 'absent: cannot open' st5z -r absent
    fails 2 'needs a directory' st5z -r
}

test_only_its_own_temporary_files_are_skipped() {
    mkdir tree
    mkfifo slow
    st5 -z slow tree/out &
    exec 3> slow
    until compgen -G 'tree/.st5-*' > /dev/null; do sleep 0.01; done
    kill -KILL $!
    { wait $! || true; } 2> /dev/null
    local left=(tree/.st5-*)
    echo mine | tee tree/.st5-backup tree/.st5-ab > /dev/null
    silently st5z -r tree
    only text slow tree "${left[@]}" tree/.st5-{backup,ab}.st5
    silently unst5 -r tree
    only text slow tree "${left[@]}" tree/.st5-{backup,ab}
}

test_lists_of_names() {
    local names=(a $'b\nc' - -f) name
    for name in "${names[@]}"; do echo "$name" > "./$name"; done
    printf '%s\0' "${names[@]}" | silently st5z --files0
    only text "${names[@]/%/.st5}"
    printf 'a.st5\n\n-.st5\n' > list
    unst5 --files=list -- -f.st5
    [[ $(cat a ./- ./-f) == $'a\n-\n-f' ]]
    fails 1 'ends in the middle of a name' st5z --files0 < <(printf 'text')
    fails 1 'null byte' st5z --files < <(printf 'text\0a\0')
    fails 1 'too long' st5z --files < <(printf '%05000d\n' 0)
    [[ $(printf './/a\n%.0s' {1..900} | st5cat -f --files | uniq -c | xargs) == '900 a' ]]
    fails 2 'stdin cannot hold both' st5z --files0 -
    only text list a - -f $'b\nc.st5'
}

test_files_that_feed_one_another_keep_their_order() {
    echo first > a.st5
    echo second > a
    st5 -qzmf --rm a.st5 text a
    [[ $(st5cat a.st5.st5 a.st5) == $'first\nsecond' ]]
    unst5 text.st5
    ln -s text link
    ln text hard
    st5 -zmf --rm link text hard
    st5cat link.st5 hard.st5 | cmp - <(st5cat text.st5 text.st5)
}
