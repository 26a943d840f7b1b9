/* The command on a tree of small files and on a sparse image, beside zstd, in a folder of TMPDIR.
 */
#include "bench.h"

#include <stdlib.h>
#include <unistd.h>

static row run_script(const char *name, u64 bytes, const char *script)
{
    row row = new_row(machine_name(), bytes, "%s", name);
    blob nothing = new_blob();
    blob out;
    if (time_command(&row, &nothing, &out, "bash cd \"$SCRATCH\" && %s", script))
        free_blob(&out);
    (void)close(nothing.descriptor);
    return row;
}

static void step(const char *script)
{
    (void)run_script(script, 0, script);
}

static void set_path(const char *variable, const char *path)
{
    char *whole = path ? realpath(path, NULL) : NULL;
    if (!whole || setenv(variable, whole, 1) != 0)
        die("cannot find %s", variable);
    free(whole);
}

static void make_scratch(void)
{
    blob nothing = new_blob();
    blob name;
    (void)time_command(&(row){0}, &nothing, &name, "mktemp -d");
    name.bytes[name.size - 1] = '\0';
    set_path("SCRATCH", (const char *)name.bytes);
    set_path("ST5", getenv("ST5"));
    set_path("FILE", getenv("FILE"));
}

/* FILE is a tar, perhaps cut short. With a GPU, ten copies of it make the tree. */
void bench_tree(void)
{
    const blob file = load_input(0);
    const u64 bytes = (has_gpu() ? 10 : 1) * file.size;
    make_scratch();
    step("ln -s \"$ST5\" st5z; mkdir -p tree/0; tar -xf \"$FILE\" -C tree/0 2> /dev/null; find "
         "tree -type l -delete");
    if (has_gpu())
        step("for n in {1..9}; do cp -r tree/0 tree/$n & done; wait");
    step("tar -cf tree.tar tree && ./st5z -k tree.tar && rm tree.tar.st5");
    const row tar = run_script("tree:st5z-on-its-tar", bytes, "./st5z -k tree.tar");
    print_row(&tar, NULL);
    const row zstd = run_script("tree:zstd-3", bytes, "zstd -q -3 -r -T0 tree");
    print_row(&zstd, NULL);
    step("find tree -name '*.zst' -delete");
    const row st5 = run_script("tree:st5z", bytes, "./st5z -rk tree");
    print_row(&st5, &zstd);
    print_row(&st5, &tar);
    step("./st5z -rtq tree; cd .. && rm -r \"$SCRATCH\"");
}

/* 10 GiB, with 4 MiB of FILE in each of three places. */
void bench_sparse(void)
{
    make_scratch();
    step("truncate -s 10G image; for at in 0 3000 9000; do "
         "dd if=\"$FILE\" of=image bs=1M count=4 seek=$at conv=notrunc status=none; done");
    const row rows[] = {
        run_script("sparse-pack:zstd-3", 10 * GIB, "zstd -q -3 -T0 image"),
        run_script("sparse-pack:st5", 10 * GIB, "\"$ST5\" -z image"),
        run_script("sparse-unpack:zstd", 10 * GIB, "zstd -q -d image.zst -o by-zstd"),
        run_script("sparse-unpack:st5", 10 * GIB, "\"$ST5\" -d image.st5 by-st5")};
    for (u32 i = 0; i < COUNT_OF(rows); i++)
        print_row(&rows[i], i % 2 ? &rows[i - 1] : NULL);
    step("\"$ST5\" -zc by-st5 | cmp - image.st5 && cd .. && rm -r \"$SCRATCH\"");
}
