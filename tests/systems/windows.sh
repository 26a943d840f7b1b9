# shellcheck shell=bash disable=SC2154
# What Windows does in a way of its own.

test_pipes_are_binary() {
    printf 'a\r\nb\n\032c\0\r' > bytes
    cat bytes text bytes > input
    st5z < <(cat input) | unst5 | cmp - input
}

test_names_are_unicode_and_may_be_long() {
    local deep
    deep=tree/$(printf '%0100d/%0100d/%0100d' 1 2 3)
    mkdir -p "$deep"
    cp text 'tree/naïve 日本語 🙂'
    cp text "$deep/ж"
    st5z -r tree
    [[ -e 'tree/naïve 日本語 🙂.st5' && -e $deep/ж.st5 && ! -e $deep/ж ]]
    echo "$deep/ж.st5" > список
    unst5 --files=список
    unst5 'tree\naïve*'
    cmp text 'tree/naïve 日本語 🙂'
    cmp text "$deep/ж"
    fails 1 '日本語: cannot open' st5z 日本語
}

test_files_pass_4_gib() {
    st5z -c text > archive
    truncate -s 4100M archive
    st5z -c text >> archive
    (($(stat -c %s archive) > 4100 << 20))
    st5 -dc --range=$(($(stat -c %s text) + 7)):1000 archive | cmp - <(head -c 1007 text | tail -c 1000)
    [[ ${THOROUGH:-} ]] || return 0
    truncate -s 4100M large
    cat text >> large
    st5z -k1 --device=host large
    unst5 -c large.st5 > restored
    cmp large restored
}

test_an_output_is_flushed_before_its_input_goes() {
    strace -f -y -e trace=fsync -o flushes st5z text
    grep -q 'fsync.*unfinished>' flushes
    grep -q 'fsync.*/work>' flushes
}

# Wine keeps a file's list of rights as its mode, and gives the group what the system has.
test_nobody_gains_access() {
    cp text open
    chmod 600 text
    chmod 644 open
    st5z text open
    [[ $(stat -c %a text.st5) == ??0 && $(stat -c %A open.st5) == *r-? ]]
}

test_an_input_that_is_open_for_writing_stays() {
    cp "$SYSTEM_FOLDER/st5/st5z.exe" .
    wine cmd /c 'st5z.exe text 2>> text' && false
    [[ ! -e text.st5 ]]
    grep -q 'open for writing' text
}

# st5cat holds `c` open for a moment, as a virus scanner or another of st5's threads may.
test_an_output_that_is_briefly_open_is_still_replaced() {
    st5z -c text > c.st5
    st5z -c text > c
    mkfifo gate
    st5cat c | {
        head -c 1 > first
        echo > gate
        until compgen -G '.st5-*' > /dev/null || [[ -e over ]]; do sleep 0.01; done
        sleep 0.2
    } &
    read -r < gate
    unst5 -kf c.st5 || touch failed
    touch over
    wait
    [[ -s first && ! -e failed ]]
    cmp c text
}

test_a_closed_pipe_ends_it_quietly() {
    st5z -k text
    { st5cat text.st5 text.st5 2> error || true; } | head -c 1 > /dev/null
    [[ ! -s error ]]
}

exports_of() {
    x86_64-w64-mingw32-objdump -p "$SYSTEM_FOLDER/$1" | awk '/^\t\[ *[0-9]+\] [A-Za-z_]/ { print $NF }'
}

test_only_the_dll_exports_and_only_the_public_calls() {
    nm -D --defined-only "${NATIVE%/*}/libst5.so" | awk '$2 == "T" { sub(/@.*/, ""); print $3 }' | sort > public
    exports_of st5/libst5.dll | sort | diff public -
    [[ -z $(exports_of st5/st5.exe) && -z $(exports_of with_st5_static.exe) ]]
}

test_a_debug_build_installs_and_works() {
    cmake -S "$top" -B debug -DCMAKE_BUILD_TYPE=Debug -DCMAKE_SYSTEM_NAME=Windows \
        -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix -DXXHASH_INCLUDE_DIR="$SYSTEM_FOLDER/xxhash" > /dev/null
    cmake --build debug > /dev/null
    cmake --install debug --prefix installed > /dev/null
    [[ -s installed/bin/libst5.dll && -s installed/lib/libst5.dll.a ]]
    [[ $(PKG_CONFIG_PATH=installed/lib/pkgconfig pkg-config --variable=libdir st5) -ef installed/lib ]]
    wine installed/bin/st5z.exe -c text | cmp - <("$NATIVE" -zc --device=host text)
}

test_opencl_is_found_under_its_name_there() {
    st5 --list-devices | grep -q 'Portable Computing Language'
    [[ ${THOROUGH:-} ]] || return 0
    st5 -zc --device=cpu text | cmp - <("$NATIVE" -zc text)
}

test_opencl_may_be_absent() {
    export WINEDLLOVERRIDES="$WINEDLLOVERRIDES;opencl="
    st5z -c text | unst5 | cmp - text
    fails 1 'no OpenCL loader' st5z --device=all text
}
