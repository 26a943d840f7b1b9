#!/bin/sh
# Checks the three rules of docs/architecture.md. $1 is a folder in which `make` has built all.
# shellcheck disable=SC2046,SC2086
set -eu
build=$1
# Each may use only those before it.
layers='base format backend io archive stages chooser codec schedule api'
found=$(mktemp)
trap 'rm -f "$found"' EXIT

sources() {
    find "$@" -name '*.[ch]' -o -name '*.cl' | grep -v '^libst5/package/'
}

# Its input is the places that break the rule $1.
report() {
    sed "s|^|$1: |" >> "$found"
}

only_backend_knows_opencl() {
    grep -nE '#include .(CL/|st5_opencl|backend/(opencl|cuda)/)|\<(cl|cu)[A-Z][A-Za-z]+\(' \
        $(sources cli hdf5 libst5 os python/native | grep -v '^libst5/backend/.*\(/.*\|\.c\)$' |
            grep -v '^libst5/\(st5_opencl\.h\|api/opencl_calls\.c\)$') |
        report 'only backend/ knows OpenCL'
}

nothing_includes_upward() {
    above="$layers cli hdf5 python"
    grep -nE "#include \"(st5|($(echo $above | tr ' ' '|'))/)" $(sources cl os) | report 'upward'
    grep -nE "#include .($(echo $layers | tr ' ' '|'))/" $(sources cli hdf5 python/native) |
        report 'only the public headers'
    for folder in libst5/*/; do
        case " $layers package " in *" $(basename "$folder") "*) ;; *) echo "$folder" ;; esac
    done | report 'not among the layers'
    for layer in $layers; do
        above=${above#* }
        grep -nE "#include \"($(echo $above | tr ' ' '|'))/" $(sources "libst5/$layer") | report 'upward'
    done
}

# Any layer sees the public calls, so the objects must tell.
nothing_calls_upward() {
    rank=0
    for layer in os $(printf 'libst5/%s ' $layers); do
        rank=$((rank + 1))
        sources "$layer" | sed -n "s|\(.*\)\.c$|$build/\1.o|p" | while read -r object; do
            [ ! -e "$object" ] || nm -gPA "$object" | sed "s/^/$rank /"
        done
    done | awk '$4 != "U" { home[$3] = $1 }
        $4 == "U" { rank[$2 " " $3] = $1; name[$2 " " $3] = $3 }
        END {
            if (!("st5_compress" in home)) print "the library is not built"
            for (use in rank) if (home[name[use]] > rank[use]) print use
        }' | report 'upward'
}

only_os_knows_the_system() {
    iso='assert|ctype|errno|float|inttypes|limits|math|stdalign|stdarg|stdatomic|stdbool|stddef|stdint|stdio|stdlib|string|time'
    others='pthread|getopt|xxhash|immintrin|arm_neon|CL/cl|st5[a-z_]*|Python|pyconfig|structmember'
    files=$(sources cl cli hdf5 libst5 python/native)
    {
        grep -nE '#include <' $files | grep -vE "<($iso|$others)\.h>"
        grep -nE '_WIN(32|64)|__(APPLE|MACH|linux|unix|MINGW32)__|__GLIBC' $files
        grep -nE '\<(fopen|freopen|remove|rename|system|tmpfile|pthread_create)\(' $files |
            grep -v '^cl/generate\.c'
        # Windows' long has 32 bits.
        grep -nE '~[0-9]+UL|\<[0-9]+UL *<<' $files
        # Without _GNU_SOURCE, those headers declare only ISO C.
        ${CC:-cc} -std=c11 -fsyntax-only -Werror=implicit-function-declaration -I. -Ilibst5 -Icl \
            -I"$build" $(sources cli libst5 | grep '\.c$') 2>&1 | grep error
    } | report 'only os/ knows the system'
}

set +e
only_backend_knows_opencl
nothing_includes_upward
nothing_calls_upward
only_os_knows_the_system
cat "$found"
[ ! -s "$found" ]
