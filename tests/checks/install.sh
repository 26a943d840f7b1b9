#!/bin/sh
# Installs from the tarball $1 and from a git clone, deletes the source, and uses what is left.
# shellcheck disable=SC2046
set -eu
top=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS

check_install() {
    prefix=$scratch/$1
    make -s -j"$(nproc)" -C "$scratch/source" install PREFIX="$prefix" CC="$2" CFLAGS='-O2 -Werror'
    make -s -C "$scratch/source" install DESTDIR="$scratch/staged here"
    [ -x "$scratch/staged here/usr/local/bin/st5" ]
    make -s -C "$scratch/source" uninstall DESTDIR="$scratch/staged here"
    [ -z "$(find "$scratch/staged here" ! -type d)" ]
    make -s -C "$scratch/source" install PREFIX="$scratch/a space"
    eval "set -- $(PKG_CONFIG_PATH="$scratch/a space/lib/pkgconfig" pkg-config --cflags --libs st5)"
    cc "$top/docs/examples/one_shot.c" "$@" -o "$scratch/a space/example"
    rm -rf "$scratch/source" "$scratch/use"
    mkdir "$scratch/use"
    cd "$scratch/use"
    export PKG_CONFIG_PATH="$prefix/lib/pkgconfig" LD_LIBRARY_PATH="$prefix/lib"

    cp "$top/data/sample.txt" text
    "$prefix/bin/st5" -z --device=all text
    "$prefix/bin/st5" -dc text.st5 | cmp - text
    "$prefix/bin/st5z" -c text | "$prefix/bin/unst5" | cmp - text
    "$prefix/bin/st5cat" text.st5 | cmp - text
    for name in st5 st5z unst5 st5cat; do
        [ -s "$prefix/share/man/man1/$name.1" ]
        [ -s "$prefix/share/bash-completion/completions/$name" ]
        [ -s "$prefix/share/fish/vendor_completions.d/$name.fish" ]
    done
    [ -s "$prefix/share/zsh/site-functions/_st5" ]
    [ -s "$prefix/share/mime/packages/st5.xml" ]
    file -m "$prefix/share/st5/st5.magic" text.st5 | grep -q 'st5 archive'
    readelf -d "$prefix/lib/libst5.so" | grep -q 'SONAME.*libst5\.so\.1]'
    { nm -D --defined-only "$prefix/lib/libst5.so"; nm -g --defined-only "$prefix/lib/libst5.a"; } |
        awk 'NF == 3 && $3 !~ /^st5_/ { print "exported:", $3; bad = 1 } END { exit bad }'

    awk '/^```$/ { shown = 0 } shown; /^```c$/ { shown = 1 }' "$top/README.md" > readme.c
    cc -Wall -Wextra -Werror readme.c $(pkg-config --cflags --libs st5) -o as-c
    c++ -Wall -Wextra -Werror -x c++ readme.c $(pkg-config --cflags --libs st5) -o as-c++
    ./as-c
    ./as-c++
    for example in one_shot streaming device_buffers reader batch messages feed_and_drain many_files; do
        cc -Wall -Wextra -Werror "$top/docs/examples/$example.c" \
            $(pkg-config --cflags --libs st5 OpenCL) -o $example
    done
    ./one_shot
    ./device_buffers
    ./batch
    ./messages
    ./streaming < text | cmp - text.st5
    ./feed_and_drain < text.st5 | cmp - text
    ./many_files text.st5 text.st5
    ./reader text.st5 > last
    tail -c 1000 text | cmp - last

    cat > CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.13)
project(use C)
find_package(st5 1.0 REQUIRED)
foreach(library st5 st5_static)
  add_executable(with_${library} readme.c)
  target_link_libraries(with_${library} st5::${library})
endforeach()
END
    cmake -DCMAKE_PREFIX_PATH="$prefix" . > /dev/null
    cmake --build . > /dev/null
    ./with_st5
    rm "$prefix"/lib/libst5.so*
    ./with_st5_static
    cc readme.c $(pkg-config --static --cflags --libs st5) -o static
    ./static
    # glibc warns of dlopen() there, which the library then does not call.
    cc -static readme.c $(pkg-config --static --cflags --libs st5) -Wl,--no-warnings -o wholly-static
    ./wholly-static
    echo '#include <st5_cuda.h>' | c++ -Wall -Wextra -Werror -fsyntax-only -x c++ - $(pkg-config --cflags st5)
    cd "$top"
}

mkdir "$scratch/source"
tar -xzf "$1" -C "$scratch/source" --strip-components=1
check_install from-tarball gcc
(umask 077 && git clone -q "$top" "$scratch/source")
TZ=Asia/Tokyo make -s -C "$scratch/source" dist
cmp "$1" "$scratch/source/build/${1##*/}"
check_install from-clone clang
echo "install: 2 passed, 0 failed"
