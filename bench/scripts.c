/* The command lines that are timed. A peer's FLAGS is its number of threads. */
#include "bench.h"

#define ON_FILES(there, back)                                                                      \
    {                                                                                              \
        .run = {there, back}, .check = "cmp $IN $OUT"                                              \
    }

/* The tar may be cut short. */
#define EXTRACT(folder)                                                                            \
    "mkdir " folder "; tar -xf $IN -C " folder " 2> /dev/null; find " folder " -type l -delete; "
#define ON_TREE(pattern, there, back)                                                              \
    {                                                                                              \
        .set_up = EXTRACT("tree") EXTRACT("original") "test -n \"$(ls tree)\"",                    \
        .before = {"find tree -name " pattern " -delete",                                          \
                   "find tree -type f ! -name " pattern " -delete"},                               \
        .run = {there " tree", back " tree"},                                                      \
        .check = "diff -rq -x " pattern " tree original && rm -r tree original"                    \
    }

const script st5_on_files =
    ON_FILES("\"$ST5/st5\" -z $FLAGS $IN $ARCHIVE", "\"$ST5/st5\" -d $FLAGS $ARCHIVE $OUT");
const script xz_on_files =
    ON_FILES("xz -6 -T$FLAGS -c $IN > $ARCHIVE", "xz -d -T$FLAGS < $ARCHIVE > $OUT");
const script zstd_on_files =
    ON_FILES("zstd -q -3 -T$FLAGS $IN -o $ARCHIVE", "zstd -q -d $ARCHIVE -o $OUT");
const script bzip3_on_files =
    ON_FILES("bzip3 -e -b32 -j$FLAGS < $IN > $ARCHIVE", "bzip3 -d -j$FLAGS < $ARCHIVE > $OUT");
const script bsc_on_host = ON_FILES("bsc e $IN $ARCHIVE -m0 -e0 -b8 -T$FLAGS > /dev/null",
                                    "bsc d $ARCHIVE $OUT -T$FLAGS > /dev/null");
const script bsc_on_gpu = ON_FILES("bsc e $IN $ARCHIVE -m0 -e0 -G -T$FLAGS > /dev/null",
                                   "bsc d $ARCHIVE $OUT -T$FLAGS > /dev/null");
const script cp_on_files = ON_FILES("cp $IN $ARCHIVE", "cp $ARCHIVE $OUT");

/* The archive's checksums and the exit status check these. */
const script st5_on_pipes = {.run = {"cat $IN | \"$ST5/st5z\" $FLAGS | cat > $ARCHIVE",
                                     "cat $ARCHIVE | \"$ST5/unst5\" $FLAGS | cat > /dev/null"}};
const script cat_on_pipes = {.run = {"cat $IN | cat > /dev/null", "cat $IN | cat > /dev/null"}};

const script st5_on_tree =
    ON_TREE("'*.st5'", "\"$ST5/st5z\" -rk $FLAGS", "\"$ST5/unst5\" -rk $FLAGS");
const script zstd_on_tree = ON_TREE("'*.zst'", "zstd -qr -3 -T$FLAGS", "zstd -qrd");

const script st5_removing = {.before = {"cp $IN archive"},
                             .run = {"\"$ST5/st5z\" $FLAGS archive"},
                             .check = "test ! -e archive && \"$ST5/st5\" -t $ARCHIVE"};
