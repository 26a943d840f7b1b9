/* Every option, a row each, and what it does to the `options`. */
#include "cli/options/options.h"
#include "cli/options/values.h"
#include "cli/report/messages.h"
#include "os/files.h"

#include <getopt.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define FIRST_ROW 256 /* what getopt_long() returns for it */
#define LEVELS "0123456789"

static const choice orders[] = {{"auto", .value = ST5_ORDER_AUTO},
                                {"full", .value = ST5_ORDER_FULL},
                                {"", ST5_ORDER_SCHINDLER, 1, 8},
                                {0}};
static const choice filters[] = {{"auto", .value = ST5_FILTER_AUTO},
                                 {"none", .value = ST5_FILTER_NONE},
                                 {"x86", .value = ST5_FILTER_X86},
                                 {"arm64", .value = ST5_FILTER_ARM64},
                                 {"planes", .value = ST5_FILTER_ITEM_PLANES},
                                 {"tokens", .value = ST5_FILTER_TOKENS},
                                 {"ranks", .value = ST5_FILTER_RANKS},
                                 {"columns", .value = ST5_FILTER_COLUMNS},
                                 {"numbers", .value = ST5_FILTER_NUMBERS},
                                 {"columns+numbers", .value = ST5_FILTER_COLUMNS_AND_NUMBERS},
                                 {"no-columns", .value = ST5_FILTER_NO_COLUMNS},
                                 {"no-numbers", .value = ST5_FILTER_NO_NUMBERS},
                                 {"planes:", ST5_FILTER_PLANES, 2, 32},
                                 {0}};
static const choice coders[] = {{"auto", .value = ST5_CODER_AUTO},
                                {"static", .value = ST5_CODER_STATIC},
                                {"adaptive", .value = ST5_CODER_ADAPTIVE},
                                {"order0", .value = ST5_CODER_ORDER0},
                                {0}};
static const choice formats[] = {{"auto", .value = 0}, {"", 0, 1, 3}, {0}};
static const choice gathers[] = {{"auto", .value = ST5_GATHER_AUTO},
                                 {"buffer", .value = ST5_GATHER_BUFFER},
                                 {"image", .value = ST5_GATHER_IMAGE},
                                 {"carry", .value = ST5_GATHER_CARRY},
                                 {0}};
static const choice shapes[] = {{"auto", .value = ST5_SHAPE_AUTO},
                                {"nvidia", .value = ST5_SHAPE_NVIDIA},
                                {"portable", .value = ST5_SHAPE_PORTABLE},
                                {"cpu", .value = ST5_SHAPE_CPU},
                                {0}};
static const choice checks[] = {
    {.word = "none"}, {.word = "crc32"}, {.word = "crc64"}, {.word = "sha256"}, {0}};

typedef enum action {
    SET_COMMAND,
    SET_FLAG,
    SET_TEXT,
    SET_CONSTANT,
    SET_SIZE,
    SET_THREADS,
    SET_MEMORY,
    SET_CHOICE,
    SET_ALL_MEMORY,
    SET_REMOVAL,
    SET_VERBOSITY,
    SET_LIST,
    SET_RANGE,
    PASS
} action;

typedef struct option_row {
    const char *name;
    char letter;
    int argument; /* as getopt_long() names it */
    action action;
    size_t field; /* its offset in `options` */
    uint64_t constant;
    const choice *choices;
} option_row;

#define FIELD(name) .field = offsetof(options, name)
#define SETTING(name) FIELD(settings[ST5_OPTION_##name])

static const option_row rows[] = {
    {"--compress", 'z', no_argument, SET_COMMAND, .constant = COMMAND_COMPRESS},
    {"--decompress", 'd', no_argument, SET_COMMAND, .constant = COMMAND_DECOMPRESS},
    {"--uncompress", 0, no_argument, SET_COMMAND, .constant = COMMAND_DECOMPRESS},
    {"--test", 't', no_argument, SET_COMMAND, .constant = COMMAND_TEST},
    {"--list", 'l', no_argument, SET_COMMAND, .constant = COMMAND_LIST},
    {"--bench", 0, no_argument, SET_COMMAND, .constant = COMMAND_BENCH},
    {"--list-devices", 0, no_argument, SET_COMMAND, .constant = COMMAND_LIST_DEVICES},
    {"--info-memory", 0, no_argument, SET_COMMAND, .constant = COMMAND_SHOW_MEMORY},
    {"--help", 'h', no_argument, SET_COMMAND, .constant = COMMAND_HELP},
    {"--version", 'V', no_argument, SET_COMMAND, .constant = COMMAND_VERSION},
    {"--json", 0, no_argument, SET_FLAG, FIELD(prints_json)},

    {"--stdout", 'c', no_argument, SET_FLAG, FIELD(to_stdout)},
    {"--to-stdout", 0, no_argument, SET_FLAG, FIELD(to_stdout)},
    {"--output", 'o', required_argument, SET_TEXT, FIELD(output_name)},
    {"--multiple", 'm', no_argument, SET_FLAG, FIELD(takes_many)},
    {"--recursive", 'r', no_argument, SET_FLAG, FIELD(recurses)},
    {"--files", 0, optional_argument, SET_LIST, .constant = '\n'},
    {"--files0", 0, optional_argument, SET_LIST, .constant = '\0'},
    {"--suffix", 'S', required_argument, SET_TEXT, FIELD(suffix)},
    {"--force", 'f', no_argument, SET_FLAG, FIELD(forces)},
    {"--keep", 'k', no_argument, SET_REMOVAL, .constant = false},
    {"--rm", 0, no_argument, SET_REMOVAL, .constant = true},
    {"--verify", 0, no_argument, SET_FLAG, FIELD(verifies)},
    {"--no-sparse", 0, no_argument, SET_FLAG, FIELD(refuses_holes)},
    {"--flush-timeout", 0, required_argument, SET_SIZE, FIELD(flush_milliseconds)},

    {"--fast", 0, no_argument, SET_CONSTANT, SETTING(LEVEL), .constant = ST5_MIN_LEVEL},
    {"--best", 0, no_argument, SET_CONSTANT, SETTING(LEVEL), .constant = ST5_MAX_LEVEL},
    {"--extreme", 'e', no_argument, SET_FLAG, FIELD(is_extreme)},
    {"--block-size", 'b', required_argument, SET_SIZE, SETTING(BLOCK_SIZE)},
    {"--segment-size", 0, required_argument, SET_SIZE, SETTING(SEGMENT_SIZE)},
    {"--order", 0, required_argument, SET_CHOICE, SETTING(ORDER), .choices = orders},
    {"--filter", 0, required_argument, SET_CHOICE, SETTING(FILTER), .choices = filters},
    {"--coder", 0, required_argument, SET_CHOICE, SETTING(CODER), .choices = coders},
    {"--format", 'F', required_argument, SET_CHOICE, SETTING(FORMAT), .choices = formats},
    {"--raw", 0, no_argument, SET_FLAG, FIELD(is_raw)},
    {"--index", 0, required_argument, SET_SIZE, FIELD(index)},

    {"--range", 0, required_argument, .action = SET_RANGE},
    {"--recover", 0, no_argument, SET_FLAG, FIELD(recovers)},
    {"--single-stream", 0, no_argument, SET_FLAG, FIELD(takes_one_frame)},
    {"--max-zeros", 0, required_argument, SET_SIZE, SETTING(MAX_ZEROS)},
    {"--max-output", 0, required_argument, SET_SIZE, SETTING(MAX_OUTPUT)},

    {"--device", 0, required_argument, SET_TEXT, FIELD(devices)},
    {"--gather", 0, required_argument, SET_CHOICE, SETTING(GATHER), .choices = gathers},
    {"--shape", 0, required_argument, SET_CHOICE, SETTING(SHAPE), .choices = shapes},
    {"--threads", 'T', required_argument, SET_THREADS, SETTING(THREADS)},
    {"--memory", 'M', required_argument, SET_ALL_MEMORY, FIELD(encoding_memory)},
    {"--quiet", 'q', no_argument, SET_VERBOSITY, .constant = false},
    {"--verbose", 'v', no_argument, SET_VERBOSITY, .constant = true},

    /* Only for xz's sake. Those that pass ask for what st5 does anyway, or tune what it lacks. */
    {"--memlimit", 0, required_argument, SET_ALL_MEMORY, FIELD(encoding_memory)},
    {"--memlimit-compress", 0, required_argument, SET_MEMORY, FIELD(encoding_memory)},
    {"--memlimit-decompress", 0, required_argument, SET_MEMORY, FIELD(decoding_memory)},
    {"--long-help", 'H', no_argument, SET_COMMAND, .constant = COMMAND_HELP},
    {"--robot", 0, no_argument, SET_FLAG, FIELD(prints_json)},
    {"--x86", 0, optional_argument, SET_CONSTANT, SETTING(FILTER), .constant = ST5_FILTER_X86},
    {"--arm64", 0, optional_argument, SET_CONSTANT, SETTING(FILTER), .constant = ST5_FILTER_ARM64},
    {"--check", 'C', required_argument, PASS, .choices = checks},
    {"--ignore-check", 0, no_argument, .action = PASS},
    {"--no-warn", 'Q', no_argument, .action = PASS},
    {"--no-adjust", 0, no_argument, .action = PASS},
    {"--memlimit-mt-decompress", 0, required_argument, .action = PASS},
    {"--block-list", 0, required_argument, .action = PASS},
    {"--lzma1", 0, optional_argument, .action = PASS},
    {"--lzma2", 0, optional_argument, .action = PASS},
    {"--delta", 0, optional_argument, .action = PASS},
    {"--arm", 0, optional_argument, .action = PASS},
    {"--armthumb", 0, optional_argument, .action = PASS},
    {"--powerpc", 0, optional_argument, .action = PASS},
    {"--ia64", 0, optional_argument, .action = PASS},
    {"--sparc", 0, optional_argument, .action = PASS}};

static bool apply_setting(const option_row *row, setting *setting)
{
    *setting = (struct setting){row->name, row->constant};
    switch (row->action) {
    case SET_SIZE:
        return parse_size(row->name, optarg, &setting->value);
    case SET_THREADS:
        return parse_size(row->name, optarg + (*optarg == '+'), &setting->value);
    case SET_MEMORY:
    case SET_ALL_MEMORY:
        return parse_memory(row->name, optarg, &setting->value);
    default:
        return !row->choices || parse_choice(row->name, optarg, row->choices, &setting->value);
    }
}

static bool apply_row(const option_row *row, options *options)
{
    void *field = (char *)options + row->field;
    switch (row->action) {
    case SET_COMMAND:
        /* The last of -z and -d wins, but neither turns -t or -l into something that writes. */
        if (row->constant > COMMAND_DECOMPRESS || writes(options))
            options->command = (command)row->constant;
        return true;
    case SET_FLAG:
        return *(bool *)field = true;
    case SET_TEXT:
        *(const char **)field = optarg;
        return true;
    case SET_ALL_MEMORY:
        return apply_setting(row, field) && apply_setting(row, &options->decoding_memory);
    case SET_REMOVAL:
        options->asks_removal = row->constant;
        options->keeps_input = !row->constant;
        return true;
    case SET_VERBOSITY:
        options->is_verbose = row->constant;
        quietness = row->constant ? 0 : quietness + 1;
        return true;
    case SET_LIST:
        if (options->list_name)
            return refuse(row->name, "only one list of names is allowed");
        options->list_name = optarg ? optarg : "-";
        options->list_separator = (char)row->constant;
        return true;
    case SET_RANGE:
        options->has_range = true;
        return parse_range(row->name, optarg, &options->range_offset, &options->range_length);
    case PASS:
        return apply_setting(row, &(setting){0});
    default:
        return apply_setting(row, field);
    }
}

/* `found` is what getopt_long() made of the word. */
static bool apply_option(int found, const char *word, options *options)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (found == FIRST_ROW + (int)i || found == rows[i].letter)
            return apply_row(&rows[i], options);
    const char letter[] = {'-', (char)optopt, '\0'};
    return refuse_usage(optopt && strncmp(word, "--", 2) != 0 ? letter : word,
                        found == ':' ? "this option needs a value" : "unknown option");
}

static void apply_program_name(const char *path, options *options)
{
    program_name = path + folder_length(path);
    options->to_stdout = strcmp(program_name, "st5cat") == 0;
    if (strcmp(program_name, "st5z") == 0)
        options->command = COMMAND_COMPRESS;
    else if (options->to_stdout || strcmp(program_name, "unst5") == 0)
        options->command = COMMAND_DECOMPRESS;
    options->is_like_xz = options->command != COMMAND_TRANSFORM;
}

/* The one that getopt_long() is about to read from. Afterwards, each C library has left optind and
 * the words in a way of its own. */
static const char *next_option_word(int argc, char **argv)
{
    for (int i = optind; i < argc; i++)
        if (argv[i][0] == '-' && argv[i][1])
            return argv[i];
    return "";
}

bool parse_options(int argc, char **argv, options *options)
{
    struct option names[COUNT_OF(rows) + 1] = {{0}};
    char letters[sizeof ":" LEVELS + 2 * COUNT_OF(rows)] = ":" LEVELS;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        names[i] = (struct option){rows[i].name + 2, rows[i].argument, NULL, FIRST_ROW + (int)i};
        if (rows[i].letter)
            (void)sprintf(letters + strlen(letters), rows[i].argument ? "%c:" : "%c",
                          rows[i].letter);
    }
    apply_program_name(argc > 0 ? argv[0] : program_name, options);
    const char *level_word = NULL; /* that of the option before, if it was a level */
    for (;;) {
        const char *word = next_option_word(argc, argv);
        const int found = getopt_long(argc, argv, letters, names, NULL);
        if (found == -1)
            break;
        const bool is_level = found >= '0' && found <= '9';
        if (is_level)
            options->settings[ST5_OPTION_LEVEL] = (setting){word, found == '0' ? 1 : found - '0'};
        else if (!apply_option(found, word, options))
            return false;
        if (is_level && word == level_word)
            options->long_level = word;
        level_word = is_level ? word : NULL;
    }
    options->names = argv + optind;
    options->name_count = argc - optind;
    return true;
}
