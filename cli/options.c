#include "options.h"

#include "messages.h"
#include "values.h"

#include <getopt.h>
#include <string.h>

enum long_option {
    OPTION_RM = 256,
    OPTION_VERIFY,
    OPTION_RAW,
    OPTION_INDEX,
    OPTION_RANGE,
    OPTION_RECOVER,
    OPTION_DEVICE,
    OPTION_LIST_DEVICES,
    OPTION_BENCH,
    OPTION_FILES,
    OPTION_FILES0,
    OPTION_JSON,
    OPTION_NO_SPARSE,
    OPTION_SETTING = 512 /* plus an st5_option */
};

static const char short_options[] = ":zdtlcfkmrqvhV123456789b:T:o:S:";

static const struct option long_options[] = {
    {"compress", no_argument, NULL, 'z'},
    {"decompress", no_argument, NULL, 'd'},
    {"uncompress", no_argument, NULL, 'd'},
    {"test", no_argument, NULL, 't'},
    {"list", no_argument, NULL, 'l'},
    {"stdout", no_argument, NULL, 'c'},
    {"to-stdout", no_argument, NULL, 'c'},
    {"force", no_argument, NULL, 'f'},
    {"keep", no_argument, NULL, 'k'},
    {"multiple", no_argument, NULL, 'm'},
    {"recursive", no_argument, NULL, 'r'},
    {"quiet", no_argument, NULL, 'q'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"fast", no_argument, NULL, '1'},
    {"best", no_argument, NULL, '9'},
    {"block-size", required_argument, NULL, 'b'},
    {"threads", required_argument, NULL, 'T'},
    {"output", required_argument, NULL, 'o'},
    {"suffix", required_argument, NULL, 'S'},
    {"rm", no_argument, NULL, OPTION_RM},
    {"verify", no_argument, NULL, OPTION_VERIFY},
    {"raw", no_argument, NULL, OPTION_RAW},
    {"index", required_argument, NULL, OPTION_INDEX},
    {"range", required_argument, NULL, OPTION_RANGE},
    {"recover", no_argument, NULL, OPTION_RECOVER},
    {"device", required_argument, NULL, OPTION_DEVICE},
    {"list-devices", no_argument, NULL, OPTION_LIST_DEVICES},
    {"bench", no_argument, NULL, OPTION_BENCH},
    {"files", optional_argument, NULL, OPTION_FILES},
    {"files0", optional_argument, NULL, OPTION_FILES0},
    {"json", no_argument, NULL, OPTION_JSON},
    {"no-sparse", no_argument, NULL, OPTION_NO_SPARSE},
    {"memory", required_argument, NULL, OPTION_SETTING + ST5_OPTION_MEMORY},
    {"gather", required_argument, NULL, OPTION_SETTING + ST5_OPTION_GATHER},
    {"shape", required_argument, NULL, OPTION_SETTING + ST5_OPTION_SHAPE},
    {"order", required_argument, NULL, OPTION_SETTING + ST5_OPTION_ORDER},
    {"format", required_argument, NULL, OPTION_SETTING + ST5_OPTION_FORMAT},
    {"segment-size", required_argument, NULL, OPTION_SETTING + ST5_OPTION_SEGMENT_SIZE},
    {"filter", required_argument, NULL, OPTION_SETTING + ST5_OPTION_FILTER},
    {"coder", required_argument, NULL, OPTION_SETTING + ST5_OPTION_CODER},
    {"max-output", required_argument, NULL, OPTION_SETTING + ST5_OPTION_MAX_OUTPUT},
    {"max-zeros", required_argument, NULL, OPTION_SETTING + ST5_OPTION_MAX_ZEROS},
    /* Abbreviations that were unique in release 1.0, and that later options would make unclear. */
    {"c", no_argument, NULL, 'z'},
    {"co", no_argument, NULL, 'z'},
    {"fo", no_argument, NULL, 'f'},
    {"for", no_argument, NULL, 'f'},
    {"be", no_argument, NULL, '9'},
    {"re", no_argument, NULL, OPTION_RECOVER},
    {"rec", no_argument, NULL, OPTION_RECOVER},
    {0}};

const char *setting_name(st5_option option)
{
    static const char *const names[] = {[ST5_OPTION_LEVEL] = "the level",
                                        [ST5_OPTION_BLOCK_SIZE] = "-b",
                                        [ST5_OPTION_THREADS] = "-T",
                                        [ST5_OPTION_MEMORY] = "--memory",
                                        [ST5_OPTION_GATHER] = "--gather",
                                        [ST5_OPTION_SHAPE] = "--shape",
                                        [ST5_OPTION_ORDER] = "--order",
                                        [ST5_OPTION_FORMAT] = "--format",
                                        [ST5_OPTION_SEGMENT_SIZE] = "--segment-size",
                                        [ST5_OPTION_FILTER] = "--filter",
                                        [ST5_OPTION_CODER] = "--coder",
                                        [ST5_OPTION_MAX_OUTPUT] = "--max-output",
                                        [ST5_OPTION_MAX_ZEROS] = "--max-zeros"};
    return names[option];
}

static bool apply_setting(st5_option option, options *options)
{
    const char *name = setting_name(option);
    uint64_t *value = &options->settings[option].value;
    options->settings[option] = (setting){.is_set = true};
    switch (option) {
    case ST5_OPTION_GATHER:
        return parse_choice(name, optarg, "auto|buffer|image|carry", value);
    case ST5_OPTION_SHAPE:
        return parse_choice(name, optarg, "auto|nvidia|portable|cpu", value);
    case ST5_OPTION_ORDER:
        return parse_choice(name, optarg, "auto|5|full", value);
    case ST5_OPTION_FORMAT:
        return parse_choice(name, optarg, "auto|1|2", value);
    case ST5_OPTION_CODER:
        return parse_choice(name, optarg, "auto|static|adaptive", value);
    case ST5_OPTION_FILTER:
        return parse_filter(name, optarg, value);
    default:
        return parse_size(name, optarg, value);
    }
}

static void apply_level(unsigned level, options *options)
{
    setting *block_size = &options->settings[ST5_OPTION_BLOCK_SIZE];
    options->has_overridden_b = options->has_overridden_b || block_size->is_set;
    block_size->is_set = false;
    options->settings[ST5_OPTION_LEVEL] = (setting){.is_set = true, .value = level};
}

static bool apply_command(int option, options *options)
{
    static const int commands[] = {
        [COMMAND_COMPRESS] = 'z',       [COMMAND_DECOMPRESS] = 'd',
        [COMMAND_TEST] = 't',           [COMMAND_LIST] = 'l',
        [COMMAND_BENCH] = OPTION_BENCH, [COMMAND_LIST_DEVICES] = OPTION_LIST_DEVICES,
        [COMMAND_HELP] = 'h',           [COMMAND_VERSION] = 'V'};
    command found = COMMAND_COMPRESS;
    while (found <= COMMAND_VERSION && commands[found] != option)
        found++;
    if (found > COMMAND_VERSION)
        return false;
    /* The last of -z and -d wins, but neither turns -t or -l into something that writes. */
    if (found > COMMAND_DECOMPRESS || options->command <= COMMAND_DECOMPRESS)
        options->command = found;
    if (found >= COMMAND_DECOMPRESS && found <= COMMAND_LIST) {
        for (size_t i = 0; i < COUNT_OF(options->settings); i++)
            options->settings[i].precedes_command = true;
        options->verify_precedes_command = options->verifies;
    }
    return true;
}

static bool apply_flag(int option, options *options)
{
    const struct {
        int option;
        bool *flag;
    } flags[] = {{'c', &options->to_stdout},
                 {'f', &options->forces},
                 {'m', &options->takes_many},
                 {'r', &options->recurses},
                 {OPTION_VERIFY, &options->verifies},
                 {OPTION_RAW, &options->is_raw},
                 {OPTION_RECOVER, &options->recovers},
                 {OPTION_JSON, &options->prints_json},
                 {OPTION_NO_SPARSE, &options->refuses_holes}};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].option == option)
            return *flags[i].flag = true;
    return false;
}

static bool apply_option(int option, const char *word, options *options)
{
    if (option > OPTION_SETTING)
        return apply_setting((st5_option)(option - OPTION_SETTING), options);
    switch (option) {
    case 'k':
    case OPTION_RM:
        options->keeps_input = option == 'k';
        options->asks_removal = option == OPTION_RM;
        return true;
    case 'q':
    case 'v':
        options->is_quiet = option == 'q';
        options->is_verbose = option == 'v';
        return true;
    case 'b':
        options->has_overridden_b = false;
        return apply_setting(ST5_OPTION_BLOCK_SIZE, options);
    case 'T':
        return apply_setting(ST5_OPTION_THREADS, options);
    case 'o':
        options->output_name = optarg;
        return true;
    case 'S':
        options->suffix = optarg;
        return (*optarg && !strchr(optarg, '/')) ||
               refuse("-S", "a suffix cannot be empty, or hold a /");
    case OPTION_FILES:
    case OPTION_FILES0:
        if (options->list_name)
            return refuse(word, "only one list of names is allowed");
        options->list_name = optarg ? optarg : "-";
        options->list_separator = option == OPTION_FILES ? '\n' : '\0';
        return true;
    case OPTION_DEVICE:
        options->devices = optarg;
        return true;
    case OPTION_INDEX:
        options->has_index = true;
        return parse_size("--index", optarg, &options->index);
    case OPTION_RANGE:
        options->has_range = true;
        return parse_range("--range", optarg, &options->range_offset, &options->range_length);
    default:
        if (apply_flag(option, options) || apply_command(option, options))
            return true;
        const char letter[] = {'-', (char)optopt, '\0'};
        return refuse_usage(optopt && strncmp(word, "--", 2) != 0 ? letter : word,
                            option == ':' ? "this option needs a value" : "unknown option");
    }
}

static void apply_program_name(const char *name, options *options)
{
    options->to_stdout = strcmp(name, "st5cat") == 0;
    if (strcmp(name, "st5z") == 0)
        options->command = COMMAND_COMPRESS;
    else if (options->to_stdout || strcmp(name, "unst5") == 0)
        options->command = COMMAND_DECOMPRESS;
    options->is_like_xz = options->command != COMMAND_TRANSFORM;
}

bool parse_options(int argc, char **argv, options *options)
{
    apply_program_name(program_name(), options);
    opterr = 0;
    const char *level_word = NULL; /* that of the option before, if it was a level */
    for (int start = optind, option;
         (option = getopt_long(argc, argv, short_options, long_options, NULL)) != -1;
         start = optind) {
        const bool is_level = option >= '1' && option <= '9';
        /* getopt moves past a word with its last letter, and past the names before it at once. */
        const char *word = argv[optind - 1];
        if (optind < argc && (optind == start || word[0] != '-' || !word[1]))
            word = argv[optind];
        if (is_level)
            apply_level((unsigned)option - '0', options);
        else if (!apply_option(option, word, options))
            return false;
        if (is_level && word == level_word)
            options->long_level = word;
        level_word = is_level ? word : NULL;
    }
    options->names = argv + optind;
    options->name_count = argc - optind;
    return true;
}
