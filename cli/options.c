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
    OPTION_SINGLE_STREAM,
    OPTION_FLUSH_TIMEOUT,
    OPTION_ENCODING_MEMORY,
    OPTION_DECODING_MEMORY,
    OPTION_SHOW_MEMORY,
    OPTION_X86,
    OPTION_ARM64,
    OPTION_SETTING = 512 /* plus an st5_option */
};

static const char short_options[] = ":zdtlcfkmrqvhHVeQ0123456789b:T:o:S:C:F:M:";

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
    {"memory", required_argument, NULL, 'M'},
    {"gather", required_argument, NULL, OPTION_SETTING + ST5_OPTION_GATHER},
    {"shape", required_argument, NULL, OPTION_SETTING + ST5_OPTION_SHAPE},
    {"order", required_argument, NULL, OPTION_SETTING + ST5_OPTION_ORDER},
    {"format", required_argument, NULL, OPTION_SETTING + ST5_OPTION_FORMAT},
    {"segment-size", required_argument, NULL, OPTION_SETTING + ST5_OPTION_SEGMENT_SIZE},
    {"filter", required_argument, NULL, OPTION_SETTING + ST5_OPTION_FILTER},
    {"coder", required_argument, NULL, OPTION_SETTING + ST5_OPTION_CODER},
    {"max-output", required_argument, NULL, OPTION_SETTING + ST5_OPTION_MAX_OUTPUT},
    {"max-zeros", required_argument, NULL, OPTION_SETTING + ST5_OPTION_MAX_ZEROS},
    /* xz's. Those with Q ask for what st5 does anyway, or tune what it does not have. */
    {"extreme", no_argument, NULL, 'e'},
    {"check", required_argument, NULL, 'C'},
    {"memlimit", required_argument, NULL, 'M'},
    {"memlimit-compress", required_argument, NULL, OPTION_ENCODING_MEMORY},
    {"memlimit-decompress", required_argument, NULL, OPTION_DECODING_MEMORY},
    {"single-stream", no_argument, NULL, OPTION_SINGLE_STREAM},
    {"flush-timeout", required_argument, NULL, OPTION_FLUSH_TIMEOUT},
    {"info-memory", no_argument, NULL, OPTION_SHOW_MEMORY},
    {"long-help", no_argument, NULL, 'h'},
    {"robot", no_argument, NULL, OPTION_JSON},
    {"x86", optional_argument, NULL, OPTION_X86},
    {"arm64", optional_argument, NULL, OPTION_ARM64},
    {"no-warn", no_argument, NULL, 'Q'},
    {"no-adjust", no_argument, NULL, 'Q'},
    {"ignore-check", no_argument, NULL, 'Q'},
    {"memlimit-mt-decompress", required_argument, NULL, 'Q'},
    {"block-list", required_argument, NULL, 'Q'},
    {"lzma1", optional_argument, NULL, 'Q'},
    {"lzma2", optional_argument, NULL, 'Q'},
    {"delta", optional_argument, NULL, 'Q'},
    {"arm", optional_argument, NULL, 'Q'},
    {"armthumb", optional_argument, NULL, 'Q'},
    {"powerpc", optional_argument, NULL, 'Q'},
    {"ia64", optional_argument, NULL, 'Q'},
    {"sparc", optional_argument, NULL, 'Q'},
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
    case ST5_OPTION_THREADS:
        return parse_size(name, optarg + (*optarg == '+'), value);
    default:
        return parse_size(name, optarg, value);
    }
}

static void apply_level(unsigned level, options *options)
{
    options->names_level = true;
    options->settings[ST5_OPTION_LEVEL] = (setting){.is_set = true, .value = level ? level : 1};
}

static bool apply_command(int option, options *options)
{
    static const int commands[] = {[COMMAND_COMPRESS] = 'z',
                                   [COMMAND_DECOMPRESS] = 'd',
                                   [COMMAND_TEST] = 't',
                                   [COMMAND_LIST] = 'l',
                                   [COMMAND_BENCH] = OPTION_BENCH,
                                   [COMMAND_LIST_DEVICES] = OPTION_LIST_DEVICES,
                                   [COMMAND_SHOW_MEMORY] = OPTION_SHOW_MEMORY,
                                   [COMMAND_HELP] = 'h',
                                   [COMMAND_VERSION] = 'V'};
    command found = COMMAND_COMPRESS;
    while (found <= COMMAND_VERSION && commands[found] != option)
        found++;
    if (found > COMMAND_VERSION)
        return false;
    /* The last of -z and -d wins, but neither turns -t or -l into something that writes. */
    if (found > COMMAND_DECOMPRESS || options->command <= COMMAND_DECOMPRESS)
        options->command = found;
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
                 {'e', &options->is_extreme},
                 {OPTION_SINGLE_STREAM, &options->takes_one_frame},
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

static bool apply_option_of_xz(int option, const char *word, options *options)
{
    uint64_t unused;
    switch (option) {
    case 'Q':
        return true;
    case 'H':
        return apply_command('h', options);
    case 'F':
        return apply_setting(ST5_OPTION_FORMAT, options);
    case 'C':
        return parse_choice("--check", optarg, "none|crc32|crc64|sha256", &unused);
    case 'M':
        options->encoding_memory.is_set = true;
        if (!parse_memory("--memory", optarg, &options->encoding_memory.value))
            return false;
        options->decoding_memory = options->encoding_memory;
        return true;
    case OPTION_ENCODING_MEMORY:
        options->encoding_memory.is_set = true;
        return parse_memory("--memlimit-compress", optarg, &options->encoding_memory.value);
    case OPTION_DECODING_MEMORY:
        options->decoding_memory.is_set = true;
        return parse_memory("--memlimit-decompress", optarg, &options->decoding_memory.value);
    case OPTION_FLUSH_TIMEOUT:
        return parse_size("--flush-timeout", optarg, &options->flush_milliseconds);
    case OPTION_X86:
    case OPTION_ARM64:
        options->settings[ST5_OPTION_FILTER] = (setting){
            .is_set = true, .value = option == OPTION_X86 ? ST5_FILTER_X86 : ST5_FILTER_ARM64};
        return true;
    default:
        if (apply_flag(option, options) || apply_command(option, options))
            return true;
        const char letter[] = {'-', (char)optopt, '\0'};
        return refuse_usage(optopt && strncmp(word, "--", 2) != 0 ? letter : word,
                            option == ':' ? "this option needs a value" : "unknown option");
    }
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
        options->quietness = option == 'q' ? options->quietness + 1 : 0;
        options->is_verbose = option == 'v';
        return true;
    case 'b':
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
        return apply_option_of_xz(option, word, options);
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
        const bool is_level = option >= '0' && option <= '9';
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
