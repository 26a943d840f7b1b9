# shellcheck shell=bash disable=SC2154

# What manylinux_2_28 asks of a binary: old enough symbols, from the C library alone.
needs_only_old_glibc() {
    objdump -p "$1" > facts
    grep -q 'NEEDED.*libc\.so' facts
    grep NEEDED facts | grep -vE ' (libc|libm|libdl|libpthread|ld-linux-x86-64)\.so' && false
    [[ $(grep -o 'GLIBC_[0-9.]*' facts | cat - <(echo GLIBC_2.28) | sort -V | tail -n 1) == GLIBC_2.28 ]]
}

test_nothing_needs_a_later_glibc() {
    needs_only_old_glibc "$SYSTEM_FOLDER/st5/st5"
    needs_only_old_glibc "$SYSTEM_FOLDER/st5/libst5.so"
}

test_a_wheel_meets_manylinux_2_28() {
    local sysroot=$TOOLS/x86_64-conda-linux-gnu/sysroot
    git -C "$top" ls-files -z | tar -C "$top" --null -T - -cf - | tar -xf - --one-top-level=source
    CC="gcc --sysroot=$sysroot -B$sysroot/usr/lib64" CPPFLAGS=-I$SYSTEM_FOLDER/xxhash \
        LDSHARED="gcc -shared --sysroot=$sysroot -B$sysroot/usr/lib64" \
        "$TOOLS/bin/python" -m pip wheel -q --no-index --no-deps --no-build-isolation --no-cache-dir ./source
    PATH=$PATH:$TOOLS/bin auditwheel repair --plat manylinux_2_28_x86_64 --only-plat st5-*.whl 2> log ||
        { cat log >&2; false; }
    "$TOOLS/bin/python" -m zipfile -e wheelhouse/st5-*manylinux_2_28_x86_64.whl site
    [[ ! -e site/st5.libs || -z $(ls site/st5.libs) ]]
    PYTHONPATH=site "$sysroot/lib64/ld-linux-x86-64.so.2" --library-path "$sysroot/lib64:$TOOLS/lib" \
        "$TOOLS/bin/python" -c 'import st5; assert st5.decompress(st5.compress(b"ab" * 9999)) == b"ab" * 9999'
}
