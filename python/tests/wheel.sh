#!/bin/sh
# Builds an sdist, and from that two wheels, which it installs and tests in the conda environments:
# one for the stable ABI, and one for free-threaded CPython.
# Usage: ST5=path/to/st5 wheel.sh FOLDER_OF_ENVIRONMENTS
set -eu
environments=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH MAKEFLAGS MAKELEVEL
cd "$work"

"$environments/zarr3/bin/python" -m build --quiet --no-isolation --sdist --outdir . "$root"
tar -xzf st5-*.tar.gz
for name in zarr3 threads; do
    "$environments/$name/bin/python" -m pip wheel -q --no-index --no-build-isolation \
        --no-cache-dir --wheel-dir wheels ./st5-*/
done

check() {
    python=$environments/$1/bin/python
    shift
    "$python" -m pip install -q --no-index --find-links wheels --force-reinstall \
        --root-user-action=ignore st5
    (cd "$root/python/tests" && "$python" -m pytest -p no:cacheprovider -q "$@")
}
check zarr3 .
check zarr2 test_wheel.py test_numcodecs.py core/test_buffers.py
check threads test_wheel.py core
