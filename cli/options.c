#include "options.h"

#include "messages.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum long_option {
    OPTION_RM = 256,
    OPTION_VERIFY,
    OPTION_RAW,
    OPTION_INDEX,
    OPTION_RANGE,
    OPTION_RECOVER,
    OPTION_MEMORY,
    OPTION_DEVICE,
    OPTION_LIST_DEVICES,
    OPTION_GATHER,
    OPTION_SHAPE
};

static const struct option long_options[] = {
    {"compress", no_argument, NULL, 'z'},
    {"decompress", no_argument, NULL, 'd'},
    {"test", no_argument, NULL, 't'},
    {"list", no_argument, NULL, 'l'},
    {"stdout", no_argument, NULL, 'c'},
    {"force", no_argument, NULL, 'f'},
    {"keep", no_argument, NULL, 'k'},
    {"multiple", no_argument, NULL, 'm'},
    {"quiet", no_argument, NULL, 'q'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"fast", no_argument, NULL, '1'},
    {"best", no_argument, NULL, '9'},
    {"block-size", required_argument, NULL, 'b'},
    {"threads", required_argument, NULL, 'T'},
    {"rm", no_argument, NULL, OPTION_RM},
    {"verify", no_argument, NULL, OPTION_VERIFY},
    {"raw", no_argument, NULL, OPTION_RAW},
    {"index", required_argument, NULL, OPTION_INDEX},
    {"range", required_argument, NULL, OPTION_RANGE},
    {"recover", no_argument, NULL, OPTION_RECOVER},
    {"memory", required_argument, NULL, OPTION_MEMORY},
    {"device", required_argument, NULL, OPTION_DEVICE},
    {"list-devices", no_argument, NULL, OPTION_LIST_DEVICES},
    {"gather", required_argument, NULL, OPTION_GATHER},
    {"shape", required_argument, NULL, OPTION_SHAPE},
    {0}};

void print_help(void)
{
    (void)fputs(
        "Usage: st5 [options] [IN [OUT]]\n"
        "       st5 [options] -m FILE...\n"
        "Transform (the default), compress or restore IN. With one name the output is IN.st5,\n"
        "or IN without .st5. No name, or -, means stdin or stdout.\n"
        "\n"
        "  -z, --compress         compress\n"
        "  -d, --decompress       restore a compressed or transformed file\n"
        "  -t, --test             decode and check, but write nothing\n"
        "  -l, --list             show sizes, ratio and settings\n"
        "\n"
        "  -c, --stdout           write to stdout; every name is an input\n"
        "  -m, --multiple         every name is an input\n"
        "  -f, --force            replace an existing output, or write to a terminal\n"
        "  -k, --keep             keep the input (the default)\n"
        "      --rm               remove the input once the output is on disk\n"
        "      --verify           decode what is written, and compare it with the input\n"
        "\n"
        "  -1 ... -9              blocks of 128K to 32M; the default is -6, 4M\n"
        "      --fast, --best     -1 and -9\n"
        "  -b, --block-size=SIZE  any block size up to 512M\n"
        "      --range=OFFSET:LENGTH  with -d: restore only these bytes\n"
        "      --recover          with -d: restore what is intact, and zero the rest\n"
        "      --raw              the bare transform of the whole input, with no container\n"
        "      --index=N          with -d --raw: the primary index that --raw printed\n"
        "\n"
        "      --device=WHICH     auto, gpu, cpu, host, all, or numbers like 0,2\n"
        "      --list-devices     show the OpenCL devices\n"
        "      --gather=MODE      auto, buffer, image or carry\n"
        "      --shape=SHAPE      auto, nvidia, portable or cpu\n"
        "  -T, --threads=N        0, the default, uses every CPU allowed\n"
        "      --memory=SIZE      limit memory on the host and on each device\n"
        "\n"
        "  -q, --quiet            no progress line and no warnings\n"
        "  -v, --verbose          say what ran, and how fast\n"
        "  -h, --help             show this text\n"
        "  -V, --version          show the version\n"
        "\n"
        "A SIZE may end in K, M or G (powers of 1024).\n"
        "Exit status: 0 success, 1 failure, 2 bad usage, 3 --recover met damage.\n",
        stdout);
}

static bool refuse(const char *problem)
{
    say(NULL, "%s (see st5 --help)", problem);
    return false;
}

/* Returns what follows the number, or NULL if there is none. */
static const char *scan_size(const char *text, uint64_t *size)
{
    static const char units[] = "KMGT";
    char *end;
    errno = 0;
    *size = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || errno)
        return NULL;
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (!unit)
        return end;
    if (__builtin_mul_overflow(*size, (uint64_t)1 << 10 * (unit - units + 1), size))
        return NULL;
    return end + (strncmp(end + 1, "iB", 2) == 0 ? 3 : end[1] == 'B' ? 2 : 1);
}

static bool parse_size(const char *option, const char *text, uint64_t *size)
{
    const char *end = scan_size(text, size);
    if (!end || *end)
        say(option, "'%s' is not a valid number", text);
    return end && !*end;
}

static bool parse_range(const char *text, options *options)
{
    const char *end = scan_size(text, &options->range_offset);
    options->has_range = true;
    options->range_length = UINT64_MAX;
    if (!end || *end != ':')
        return refuse("--range takes OFFSET:LENGTH");
    return !end[1] || parse_size("--range", end + 1, &options->range_length);
}

static bool accept_status(st5_context *context, st5_status status)
{
    return status == ST5_OK || refuse(st5_error_detail(context));
}

static bool set_size(st5_context *context, st5_option option, const char *name, uint64_t *value)
{
    return parse_size(name, optarg, value) &&
           accept_status(context, st5_set_option(context, option, *value));
}

/* The four words are in the order of the option's values. */
static bool set_word(st5_context *context, st5_option option, const char *const words[4])
{
    for (unsigned value = 0; value < 4; value++)
        if (strcmp(optarg, words[value]) == 0)
            return accept_status(context, st5_set_option(context, option, value));
    say(NULL, "'%s' is not one of %s, %s, %s and %s", optarg, words[0], words[1], words[2],
        words[3]);
    return false;
}

static bool apply_flag(int option, options *options)
{
    const struct {
        int option;
        bool *flag;
    } flags[] = {{'c', &options->to_stdout},          {'f', &options->forces},
                 {'m', &options->takes_many},         {OPTION_RM, &options->removes_input},
                 {OPTION_VERIFY, &options->verifies}, {OPTION_RAW, &options->is_raw},
                 {OPTION_RECOVER, &options->recovers}};
    static const int commands[] = {[COMMAND_COMPRESS] = 'z',
                                   [COMMAND_DECOMPRESS] = 'd',
                                   [COMMAND_TEST] = 't',
                                   [COMMAND_LIST] = 'l',
                                   [COMMAND_LIST_DEVICES] = OPTION_LIST_DEVICES,
                                   [COMMAND_HELP] = 'h',
                                   [COMMAND_VERSION] = 'V'};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (flags[i].option == option)
            return *flags[i].flag = true;
    for (command found = COMMAND_COMPRESS; found <= COMMAND_VERSION; found++) {
        if (commands[found] != option)
            continue;
        /* The last of -z and -d wins, but neither turns -t or -l into something that writes. */
        if (found > COMMAND_DECOMPRESS || options->command <= COMMAND_DECOMPRESS)
            options->command = found;
        return true;
    }
    return false;
}

static bool apply_option(int option, const char *word, options *options, st5_context *context)
{
    static const char *const gathers[] = {"auto", "buffer", "image", "carry"};
    static const char *const shapes[] = {"auto", "nvidia", "portable", "cpu"};
    uint64_t block_size;
    if (option >= '1' && option <= '9')
        return accept_status(context,
                             st5_set_option(context, ST5_OPTION_LEVEL, (unsigned)option - '0'));
    switch (option) {
    case 'k':
        options->removes_input = false;
        return true;
    case 'q':
    case 'v':
        options->is_quiet = option == 'q';
        options->is_verbose = option == 'v';
        return true;
    case 'b':
        return set_size(context, ST5_OPTION_BLOCK_SIZE, "-b", &block_size);
    case 'T':
        return set_size(context, ST5_OPTION_THREADS, "-T", &options->threads);
    case OPTION_MEMORY:
        return set_size(context, ST5_OPTION_MEMORY, "--memory", &options->memory);
    case OPTION_GATHER:
        return set_word(context, ST5_OPTION_GATHER, gathers);
    case OPTION_SHAPE:
        return set_word(context, ST5_OPTION_SHAPE, shapes);
    case OPTION_DEVICE:
        return accept_status(context, st5_set_devices(context, optarg));
    case OPTION_INDEX:
        options->has_index = true;
        return parse_size("--index", optarg, &options->index);
    case OPTION_RANGE:
        return parse_range(optarg, options);
    default:
        if (apply_flag(option, options))
            return true;
        const char letter[] = {'-', (char)optopt, '\0'};
        say(optopt && strncmp(word, "--", 2) != 0 ? letter : word, "%s (see st5 --help)",
            option == ':' ? "this option needs a value" : "unknown option");
        return false;
    }
}

static bool check_combination(const options *options)
{
    const bool restores = options->command == COMMAND_DECOMPRESS;
    const int specials = options->is_raw + options->has_range + options->recovers;
    if (options->command >= COMMAND_LIST_DEVICES)
        return true;
    if (specials > 1)
        return refuse("--raw, --range and --recover exclude one another");
    if ((options->has_range || options->recovers) && !restores && options->command != COMMAND_TEST)
        return refuse("--range and --recover need -d");
    if (options->is_raw && (options->command == COMMAND_COMPRESS || options->takes_many))
        return refuse("--raw transforms or restores one file, and does not compress");
    if (options->has_index != (options->is_raw && restores))
        return refuse("-d --raw and --index go together");
    if (options->removes_input && (options->is_raw || options->has_range || options->to_stdout))
        return refuse("--rm needs an output file that holds all of the input");
    return options->takes_many || options->name_count <= 2 ||
           refuse("too many names: -m takes many inputs");
}

bool parse_options(int argc, char **argv, options *options, st5_context *context)
{
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, ":zdtlcfkmqvhV123456789b:T:", long_options,
                                           NULL)) != -1;)
        if (!apply_option(option, argv[optind - 1], options, context))
            return false;
    options->names = argv + optind;
    options->name_count = argc - optind;
    if (options->command >= COMMAND_TEST || (options->to_stdout && options->name_count > 1))
        options->takes_many = true;
    return check_combination(options);
}
