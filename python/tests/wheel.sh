#!/bin/sh
# Builds an sdist, and from that one wheel, which it installs and tests in both conda environments.
# Usage: ST5=path/to/st5 wheel.sh FOLDER_OF_ENVIRONMENTS
set -eu
environments=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH MAKEFLAGS MAKELEVEL
cd "$work"

"$environments/zarr3/bin/python" -m build --quiet --no-isolation --sdist --outdir . "$root"
"$environments/zarr3/bin/python" -m pip wheel -q --no-index --no-build-isolation --no-cache-dir \
    st5-*.tar.gz

check() {
    python=$environments/$1/bin/python
    shift
    "$python" -m pip install -q --no-index --force-reinstall --root-user-action=ignore st5-*.whl
    (cd "$root/python/tests" && "$python" -m pytest -p no:cacheprovider -q "$@")
}
check zarr3 .
check zarr2 test_wheel.py test_numcodecs.py core/test_buffers.py
