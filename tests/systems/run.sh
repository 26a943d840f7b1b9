#!/bin/sh
# Builds st5 for the system $1 in the folder $2, and runs there what can be run. $ST5 is this
# machine's own, whose bytes each must give. $TOOLS holds zig and glibc 2.28.
# shellcheck disable=SC2086
set -eu
system=$1 folder=$2

# Makes a script $1 that runs the words $2.
write_command() {
    mkdir -p "$folder/bin"
    printf '#!/bin/sh\nexec %s "$@"\n' "$2" > "$folder/bin/$1"
    chmod +x "$folder/bin/$1"
}

# Suites that need OpenCL throughout, or that test this machine and its programs.
unbuilt='cli cuda devices drivers failover faults system trust'
quick='format options transform'
suites=
emulator=
suffix=
options=
type=Linux
optimization=-O2
case $system in
glibc-2.28)
    sysroot=$TOOLS/x86_64-conda-linux-gnu/sysroot
    compiler=gcc
    options="-DCMAKE_SYSROOT=$sysroot -DCMAKE_EXE_LINKER_FLAGS=-B$sysroot/usr/lib64"
    options="$options -DCMAKE_SHARED_LINKER_FLAGS=-B$sysroot/usr/lib64"
    emulator="$sysroot/lib64/ld-linux-x86-64.so.2 --library-path $sysroot/lib64:$folder/st5"
    ;;
musl)
    compiler=musl-gcc suites=all options=-DSTATIC_COMMAND=ON
    ;;
arm64)
    compiler=aarch64-linux-gnu-gcc suites=all quick="$quick arrays"
    emulator='qemu-aarch64 -L /usr/aarch64-linux-gnu'
    ;;
windows)
    compiler=x86_64-w64-mingw32-gcc-posix type=Windows suffix=.exe suites=all emulator=wine
    unbuilt="$unbuilt control descriptors file_batches"
    export WINEPREFIX="$folder/wine" WINEDEBUG=-all WINEPATH="$folder/st5" LC_ALL=C.UTF-8
    export WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe='
    ;;
macos-*)
    compiler="$TOOLS/bin/zig;cc;-target;${system#macos-}-macos" type=Darwin optimization=-O0
    options="-DCMAKE_AR=$folder/bin/ar -DCMAKE_RANLIB=$folder/bin/ranlib"
    for name in ar ranlib; do write_command $name "$TOOLS/bin/zig $name"; done
    ;;
esac

if [ -n "$suites" ]; then
    suites=$(for file in tests/*/test_*.c; do
        name=${file##*/test_}
        case " $unbuilt " in *" ${name%.c} "*) ;; *) printf '%s ' "${name%.c}" ;; esac
    done)
    [ -n "${THOROUGH:-}" ] || suites=$quick
fi

# Of this machine's headers, only these two belong to no system.
mkdir -p "$folder/xxhash" "$folder/opencl"
ln -sf /usr/include/xxhash.h "$folder/xxhash"
ln -sf /usr/include/CL "$folder/opencl"
cmake --no-warn-unused-cli -S tests/systems -B "$folder" -DCMAKE_SYSTEM_NAME=$type \
    -DCMAKE_C_COMPILER="$compiler" -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="$optimization" \
    -DXXHASH_INCLUDE_DIR="$folder/xxhash" -DOPENCL_INCLUDE_DIR="$folder/opencl" \
    -DSUITES="$(echo $suites | tr ' ' ';')" -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF $options > /dev/null
make -s -C "$folder"
case $system in macos-*)
    file "$folder/st5/st5" "$folder/st5/libst5.dylib" -L | grep -c Mach-O | grep -qx 2
    echo "$system: linked"
    exit
    ;;
esac

for name in st5 st5z unst5 st5cat; do write_command $name "$emulator $folder/st5/$name$suffix"; done
if [ $type = Windows ]; then
    mkdir -p "$WINEPREFIX"
    wineserver -p || true # one may be left from a run that was killed
    trap 'wineserver -k' EXIT
    wine wineboot > /dev/null 2>&1
fi

$emulator "$folder/with_st5$suffix" > /dev/null
$emulator "$folder/with_st5_static$suffix" > /dev/null
NATIVE=$ST5
ST5=$folder/bin/st5
LEFT_OUT=$(sed 's/#.*//' "tests/systems/$system.left-out" 2> /dev/null || true)
export LEFT_OUT TOOLS NATIVE ST5 SYSTEM_FOLDER="$folder"
failed=

# Runs the tests of the script $1, but for those that hold the pattern $2.
run_script() {
    names=$(awk -v unfit="$2" '/^test_.*\(\) \{$/ { name = substr($1, 1, length($1) - 2) }
        $0 ~ unfit { name = "" } /^}/ && name { print name; name = "" }' "$1")
    for name in $names; do
        case " $LEFT_OUT " in *[[:space:]]"$name"[[:space:]]*) continue ;; esac
        timeout "${SECONDS_EACH:-600}" bash tests/cli/run.bash "$1" "$name" < /dev/null ||
            failed="$failed $name"
    done
}

for script in tests/systems/same_bytes.sh "tests/systems/$system.sh"; do
    [ ! -e "$script" ] || run_script "$script" 'no such words'
done
if [ -n "${THOROUGH:-}" ] && [ -z "${emulator%wine}" ]; then
    ln -sf "${NATIVE}grep" "${NATIVE}less" "$folder/bin"
    for script in tests/cli/*.sh; do
        run_script "$script" 'with_faults|--device.(cpu|all|gpu|[0-9])|list-devices|ST5_DEVICE=[0-9]'
    done
fi
for suite in $suites; do
    CK_RUN_SUITE=$suite timeout "${SECONDS_EACH:-600}" $emulator "$folder/run-tests$suffix" || failed="$failed $suite"
done
[ -z "$failed" ] || { echo "$system FAILED:$failed"; exit 1; }
echo "$system: passed"
