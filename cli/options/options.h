/* What the command line asks for. */
#ifndef ST5_CLI_OPTIONS_H
#define ST5_CLI_OPTIONS_H

#include <st5.h>
#include <stdbool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIB ((uint64_t)1 << 20)
#define USUAL_SUFFIX ".st5"
#define SETTINGS 32 /* more than any st5_option */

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

/* A number that the user may have given. */
typedef struct setting {
    const char *source; /* the option or variable that gave it, or NULL */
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
    bool is_verbose;
    bool is_raw;
    bool recovers;
    bool takes_one_frame;
    bool prints_json;
    bool refuses_holes;
    bool has_range;
    bool has_bare_output;    /* IN OUT, which a glob can give by accident */
    const char *long_level;  /* a word like -12, or NULL */
    const char *output_name; /* NULL if it follows from the input's */
    const char *suffix;
    const char *devices;   /* NULL for auto */
    const char *list_name; /* of a file of further names, or NULL */
    char list_separator;
    uint64_t range_offset;
    uint64_t range_length;
    setting index;
    setting flush_milliseconds;
    setting encoding_memory;
    setting decoding_memory;
    setting settings[SETTINGS]; /* the library's options */
    char **names;
    int name_count;
} options;

static inline exit_status status_of(bool ok)
{
    return ok ? STATUS_OK : STATUS_FAILED;
}

static inline bool encodes(const options *options)
{
    return options->command <= COMMAND_COMPRESS;
}

static inline bool writes(const options *options)
{
    return options->command <= COMMAND_DECOMPRESS;
}

/* A range or a bare block goes to stdout: under the usual name it would pass for something else. */
static inline bool derives_names(const options *options)
{
    return writes(options) && !options->output_name && !options->to_stdout && !options->is_raw &&
           !options->has_range;
}

static inline st5_operation operation_of(const options *options)
{
    return options->command == COMMAND_TRANSFORM  ? ST5_TRANSFORM
           : options->command == COMMAND_COMPRESS ? ST5_COMPRESS
                                                  : ST5_DECOMPRESS;
}

/* 0 without --memory. */
static inline uint64_t memory_limit(const options *options)
{
    return options->settings[ST5_OPTION_MEMORY].value;
}

/* The steps from a command line to a context, in order. Each says why it fails. */

/* Reads each word by itself. */
bool parse_options(int argc, char **argv, options *options);
/* Looks at them together: settles which names are inputs and whether they are removed, and drops
 * the options that do not apply. */
bool check_usage(options *options);
/* Adds the environment's defaults, and refuses what the library would. */
bool configure_context(st5_context *context, options *options);

void print_help(const options *options);

#endif
