/* The command line. */
#ifndef ST5_CLI_OPTIONS_H
#define ST5_CLI_OPTIONS_H

#include <st5.h>
#include <stdbool.h>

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
    COMMAND_LIST_DEVICES,
    COMMAND_HELP,
    COMMAND_VERSION
} command;

typedef struct options {
    command command;
    bool to_stdout;
    bool forces;
    bool takes_many;
    bool removes_input;
    bool verifies;
    bool is_quiet;
    bool is_verbose;
    bool is_raw;
    bool recovers;
    bool has_index;
    bool has_range;
    uint64_t index;
    uint64_t range_offset;
    uint64_t range_length;
    uint64_t threads;
    uint64_t memory;
    char **names;
    int name_count;
} options;

static inline bool encodes(const options *options)
{
    return options->command <= COMMAND_COMPRESS;
}

/* Hands the library's own settings straight to the context. Says why if it returns false. */
bool parse_options(int argc, char **argv, options *options, st5_context *context);
void print_help(void);

#endif
