#!/bin/sh
# Unpacks an OpenCL driver or a compiler into a folder of its own: fetch_driver.sh NAME FOLDER.
# `FOLDER/run PROGRAM ARGUMENTS` then runs a program that sees no other driver.
set -eu
name=$1
mkdir -p "$2"
folder=$(cd "$2" && pwd)

from_conda() {
    if ! command -v micromamba > /dev/null; then
        echo "$name comes from conda-forge: install micromamba" >&2
        exit 1
    fi
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" -c conda-forge "$1" > /dev/null
}

# Takes a package of any Debian release, and all that it needs, from this machine's own mirror.
from_debian() {
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
    if [ -z "$mirror" ]; then
        echo "$name comes from Debian's mirror, and apt knows none: run apt-get update on Debian" >&2
        exit 1
    fi
    apt=$folder/apt
    mkdir -p "$apt/lists/partial" "$apt/archives/partial"
    : > "$apt/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" \
        > "$apt/sources.list"
    package=$2
    set -- -qq -o Dir::State="$apt" -o Dir::State::status="$apt/status" -o Dir::Cache="$apt" \
        -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=- \
        -o APT::Sandbox::User="$(id -un)"
    apt-get "$@" -o APT::Get::List-Cleanup=0 update
    apt-get "$@" -y --download-only --no-install-recommends install "$package" ocl-icd-libopencl1
    for file in "$apt"/archives/*.deb; do dpkg-deb -x "$file" "$folder"; done
    rm -rf "$apt"
}

# Mesa's path to libclc is compiled in, so this copy gets another of the same length: descriptor 9.
# Another release's libraries need that release's dynamic linker.
fetch_mesa() {
    from_debian "$1" mesa-opencl-icd
    libraries=$folder/usr/lib/$(uname -m)-linux-gnu
    LC_ALL=C sed -i --follow-symlinks 's|/usr/lib/clc/|/dev/fd/9////|g' \
        "$libraries/libRusticlOpenCL.so.1"
    ln -sfn "$folder"/usr/lib/llvm-*/lib "$folder/usr/lib/lib" # where it looks for clang's headers
    rm "$folder/etc/OpenCL/vendors/mesa.icd"
    linker=$(find "$folder" -type f -name 'ld-linux*' | head -n 1)
    launch="env RUSTICL_ENABLE=llvmpipe RUSTICL_DEVICE_TYPE=gpu LP_CL=1 9< '$folder/usr/lib/clc'"
    launch="$launch '$linker' --library-path '$libraries:${linker%/*}'"
}

# OpenCL's built-in functions, as bitcode that this machine's clang can read.
fetch_libclc() {
    version=$(clang -dumpversion)
    (cd "$folder" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "libclc-${version%%.*}")
    dpkg-deb -x "$folder"/libclc-*.deb "$folder"
    rm "$folder"/libclc-*.deb
}

launch=
case $name in
mesa25) fetch_mesa trixie ;;
mesa22) fetch_mesa bookworm ;;
pocl7) from_conda pocl-cpu=7.1 ;;
intel) from_conda intel-opencl-rt=2026.2 ;;
ptxas) from_conda cuda-nvcc-tools=12.9 ;; # the last that knows Pascal
libclc) fetch_libclc ;;
*)
    echo "unknown driver: $name" >&2
    exit 2
    ;;
esac

cat > "$folder/run" << END
#!/bin/sh
export OCL_ICD_VENDORS='$folder/etc/OpenCL/vendors' XDG_CACHE_HOME='$folder/cache'
exec $launch "\$@"
END
chmod +x "$folder/run"
