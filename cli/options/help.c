#include "cli/options/options.h"

#include <stdio.h>

static const char xz_grammar[] =
    "Usage: st5z [options] [FILE...]\n"
    "Replace each FILE with FILE.st5, as xz does. unst5 is st5z -d, and st5cat is st5z -dc.\n"
    "No name, or -, means stdin and stdout.\n";

static const char own_grammar[] =
    "Usage: st5 [options] [IN [OUT]]\n"
    "       st5 [options] -m FILE...\n"
    "Transform (the default), compress or restore IN, and keep it. With one name the output is\n"
    "IN.st5, or IN without .st5. No name, or -, means stdin or stdout.\n"
    "st5z, unst5 and st5cat take their names as xz, unxz and xzcat do.\n";

static const char file_options[] =
    "\n"
    "  -z, --compress         compress\n"
    "  -d, --decompress       restore a compressed or transformed file\n"
    "  -t, --test             decode and check, but write nothing\n"
    "  -l, --list             show sizes, ratio and recipes; with -v, each segment\n"
    "      --json             with -l: print JSON\n"
    "      --bench FILE       measure each level and device on FILE\n"
    "\n"
    "  -c, --stdout           write to stdout; every name is an input\n"
    "  -o, --output=OUT       write the one input to OUT\n"
    "  -m, --multiple         every name is an input\n"
    "  -r, --recursive        take the files in directories, and follow no symbolic link\n"
    "      --files[=LIST]     take more names from LIST or stdin, one a line\n"
    "      --files0[=LIST]    the same, with a null byte after each name\n"
    "  -S, --suffix=SUFFIX    use it in place of .st5\n"
    "  -f, --force            replace an output, or use a terminal; with -dc, copy plain files\n"
    "  -k, --keep             keep the input\n"
    "      --rm               remove the input once the output is on disk\n"
    "      --verify           decode what is written, and compare it with the input\n"
    "      --no-sparse        with -d: write long runs of zeros, and leave no holes\n"
    "      --single-stream    with -d or -t: stop after the first frame, and keep the input\n"
    "      --flush-timeout=MS  write what a pipe has given, once it has waited this long\n";

static const char coding_options[] =
    "\n"
    "  -1 ... -9              the level: how much time to spend; the default is -6\n"
    "      --fast, --best     -1 and -9\n"
    "  -e, --extreme          a smaller file, more slowly, at any level\n"
    "  -b, --block-size=SIZE  any block size up to 512M, in place of the level's\n"
    "      --segment-size=SIZE  the unit of ranges and recovery, up to 512M and 256 blocks\n"
    "      --order=ORDER      auto, 1 to 8 (Schindler's; 5 is ST5) or full (the BWT)\n"
    "      --filter=FILTER    auto, none, x86, arm64, or planes:W for records of 2 to 32 bytes;\n"
    "                         for arrays, planes, tokens or ranks;\n"
    "                         for text, [no-]columns, [no-]numbers or columns+numbers\n"
    "      --coder=CODER      auto, static, adaptive or order0\n"
    "      --format=N         auto, 1 (for release 1.0), 2 (for release 1.1) or 3\n"
    "      --raw              the bare transform of the whole input, with no container\n"
    "      --index=N          with -d --raw: the primary index that --raw printed\n"
    "\n"
    "      --range=OFFSET:LENGTH  with -d: restore only these bytes\n"
    "      --recover          with -d: restore what is intact, and zero the rest\n"
    "      --max-zeros=SIZE   with --recover: the most to fill in; the default is 4G\n"
    "      --max-output=SIZE  with -d or -t: refuse to restore more from one file\n"
    "\n"
    "      --device=WHICH     auto, gpu, cpu, host, all, or numbers like 0,2\n"
    "      --list-devices     show the OpenCL devices\n"
    "      --gather=MODE      auto, buffer, image or carry\n"
    "      --shape=SHAPE      auto, nvidia, portable or cpu\n"
    "  -T, --threads=N        0, the default, uses every CPU allowed\n"
    "  -M, --memory=SIZE      limit memory on the host and on each device; also like 50%\n"
    "      --info-memory      show how much memory st5 plans with\n"
    "\n"
    "  -q, --quiet            no progress line and no warnings; twice, no errors either\n"
    "  -v, --verbose          say what ran, and how fast\n"
    "  -h, --help             show this text\n"
    "  -V, --version          show the version\n"
    "\n"
    "The other options of xz pass too, as does any option that does not apply.\n"
    "A SIZE may end in K, M, G or T (powers of 1024).\n"
    "ST5_LEVEL, ST5_THREADS and ST5_DEVICE give defaults for the level, -T and --device.\n"
    "Exit status: 0 success, 1 failure, 2 bad usage, 3 --recover met damage.\n";

void print_help(const options *options)
{
    (void)printf("%s%s%s", options->is_like_xz ? xz_grammar : own_grammar, file_options,
                 coding_options);
}
