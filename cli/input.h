/* Opening inputs, and removing them so that no data is lost. Each function says why it fails. */
#ifndef ST5_CLI_INPUT_H
#define ST5_CLI_INPUT_H

#include "options.h"

#include <sys/stat.h>

/* The first bytes of every archive. */
#define ARCHIVE_TAG "\x89ST5"
#define ARCHIVE_TAG_BYTES 4

typedef struct input_file {
    const char *name;
    bool is_stdin;
    bool is_to_be_removed;
    bool had_writer; /* when it was opened */
    int descriptor;
    struct stat facts; /* from before it was read */
} input_file;

/* A name of "-" is stdin. */
bool open_input(input_file *input, const char *name, const options *options);
void close_input(const input_file *input);

bool is_same_file(const struct stat *a, const struct stat *b);
bool is_same_time(struct timespec a, struct timespec b);
/* Whether removing it would lose more than the output records. */
bool has_more_than_content(const struct stat *facts);
/* Of an open regular file. It says nothing. */
bool has_changed(const input_file *input);
/* Whether its times have changed as a write in place would change them, and it has not grown. */
bool was_overwritten(const input_file *input);
bool has_grown(const input_file *input);
/* Only if nobody is writing it, and it is still the file that was read. It need not be open. */
bool remove_input(const input_file *input);

#endif
