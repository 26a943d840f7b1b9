/* Opening inputs, and removing them so that no data is lost. */
#ifndef ST5_CLI_INPUT_H
#define ST5_CLI_INPUT_H

#include "cli/options/options.h"
#include "os/files.h"

/* The first bytes of every archive. */
#define ARCHIVE_TAG "\x89ST5"
#define ARCHIVE_TAG_BYTES 4

typedef struct input_file {
    const char *name;
    bool is_stdin;
    bool is_plain; /* the caller has just seen that nothing speaks against removing it */
    bool is_to_be_removed;
    bool had_writer; /* when it was opened */
    int descriptor;
    file_facts facts; /* from before it was read */
} input_file;

/* What its size and times say has happened to a file. */
typedef enum change { UNCHANGED, TOUCHED, GROWN, OVERWRITTEN } change;

/* A name of "-" is stdin. Says why it fails. */
bool open_input(input_file *input, const char *name, const options *options);
void close_input(const input_file *input);

bool has_archive_tag(int descriptor, uint64_t position);
/* Since it was opened. A file that has shrunk counts as overwritten. */
change find_change(const input_file *input);
/* Whether it was moved, linked, removed or given other rights, which accounts for TOUCHED. */
bool is_relabelled(const input_file *input);
/* Of a closed input, if it is still what was read and nobody is writing it. Says why it fails. */
bool remove_input(input_file *input);

#endif
