/* The command line. */
#ifndef ST5_CLI_OPTIONS_H
#define ST5_CLI_OPTIONS_H

#include <st5.h>
#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIB ((uint64_t)1 << 20)

typedef enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_RECOVERED = 3
} exit_status;

typedef enum command {
    COMMAND_TRANSFORM,
    COMMAND_COMPRESS,
    COMMAND_DECOMPRESS,
    COMMAND_TEST,
    COMMAND_LIST,
    COMMAND_BENCH,
    COMMAND_LIST_DEVICES,
    COMMAND_SHOW_MEMORY,
    COMMAND_HELP,
    COMMAND_VERSION
} command;

/* One of the library's options. */
typedef struct setting {
    bool is_set;
    bool is_unused; /* by this command, so its value is only checked */
    uint64_t value;
} setting;

typedef struct options {
    command command;
    bool is_like_xz; /* called as st5z, unst5 or st5cat */
    bool to_stdout;
    bool forces;
    bool keeps_input;   /* -k was the last of -k and --rm */
    bool asks_removal;  /* --rm was */
    bool removes_input; /* on request, or by xz's habit */
    bool takes_many;
    bool recurses;
    bool verifies;
    bool is_extreme;
    bool takes_one_frame;
    bool names_level;
    unsigned quietness;
    bool is_verbose;
    bool is_raw;
    bool recovers;
    bool prints_json;
    bool refuses_holes;
    bool has_index;
    bool has_range;
    bool has_bare_output;    /* IN OUT, which a glob can give by accident */
    const char *long_level;  /* a word like -12, or NULL */
    const char *output_name; /* NULL if it follows from the input's */
    const char *suffix;      /* NULL for the usual one */
    const char *devices;     /* NULL for auto */
    const char *list_name;   /* of a file of further names, or NULL */
    char list_separator;
    setting encoding_memory;
    setting decoding_memory;
    uint64_t flush_milliseconds;
    uint64_t index;
    uint64_t range_offset;
    uint64_t range_length;
    setting settings[32];
    char **names;
    int name_count;
} options;

static inline bool encodes(const options *options)
{
    return options->command <= COMMAND_COMPRESS;
}

static inline st5_operation operation_of(const options *options)
{
    return options->command == COMMAND_TRANSFORM  ? ST5_TRANSFORM
           : options->command == COMMAND_COMPRESS ? ST5_COMPRESS
                                                  : ST5_DECOMPRESS;
}

static inline bool writes_holes(const options *options)
{
    return options->command == COMMAND_DECOMPRESS && !options->refuses_holes;
}

/* 0 without --memory. */
static inline uint64_t memory_limit(const options *options)
{
    return options->settings[ST5_OPTION_MEMORY].value;
}

static inline exit_status worse_status(exit_status so_far, exit_status next)
{
    return next == STATUS_OK || so_far == STATUS_FAILED ? so_far : next;
}

/* Reads each word by itself; check_usage() looks at them together. Says why it fails. */
bool parse_options(int argc, char **argv, options *options);

/* Like "--memory". */
const char *setting_name(st5_option option);

#endif
