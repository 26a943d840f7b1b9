#!/bin/sh
# Usage: set_aside.sh FOLDER. Fetches the 15 files that nothing was tuned on, from Debian 12.
# They were chosen by package, name and size alone. Keep it so: tune on other files.
set -eu
mkdir -p "$1"
cd "$1"
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT

# take NAME PACKAGE PATH: the file's first 24 MiB, decompressed if the package keeps it compressed.
take() {
    [ -d "$unpacked/$2" ] ||
        (cd "$unpacked" && apt-get download -qq "$2" && dpkg -x "$2"_*.deb "$2")
    case $3 in
    *.xz) xz -dc ;;
    *.gz | *.dz) gzip -dc ;;
    *.bz2) bzip2 -dc ;;
    *) cat ;;
    esac < "$unpacked/$2/usr/$3" | head -c $((24 << 20)) > "$1"
    [ -s "$1" ]
}

take table-places.csv mecab-ipadic share/mecab/dic/ipadic/Noun.place.csv
take table-unihan.tsv unicode-data share/unicode/Unihan_IRGSources.txt.bz2
take table-earth-rotation.txt python3-astropy \
    lib/python3/dist-packages/astropy/utils/iers/data/eopc04_IAU2000.62-now
take log-libgomp.log gcc-12-test-results share/doc/gcc-12-base/test/libgomp.log.xz
take log-gcc.sum gcc-12-test-results share/doc/gcc-12-base/test/gcc.sum.xz
take database-array30.db ibus-table-array30 share/ibus-table/tables/array30-big.db
take database-geoip6.dat geoip-database share/GeoIP/GeoIPv6.dat
take array-trinidad.nc libncarg-data share/ncarg/data/cdf/trinidad.nc
take array-grid3d.nc libncarg-data share/ncarg/data/nug/rectilinear_grid_3D.nc
take array-brain.nii mricron-data share/mricron/templates/inia19-t1-brain.nii.gz
take array-tycho2.fits astrometry-data-tycho2-10-19-littleendian \
    share/astrometry/index-tycho2-11.littleendian.fits
take program-gdb gdb-minimal bin/gdb
take program-libc-arm64 libc6-arm64-cross aarch64-linux-gnu/lib/libc.so.6
take prose-foldoc.txt dict-foldoc share/dictd/foldoc.dict.dz
take prose-reuters.arff weka share/doc/weka/examples/ReutersGrain-train.arff
