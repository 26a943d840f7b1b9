/* Opening and closing outputs so that no failure loses data. Each function says why it fails. */
#ifndef ST5_CLI_OUTPUT_H
#define ST5_CLI_OUTPUT_H

#include "input.h"
#include "temporary.h"

#include <limits.h>

typedef struct output_file {
    const char *name;
    int descriptor;
    bool is_borrowed;     /* stdout, or ST5_DISCARD */
    bool needs_sync;      /* as the input will be removed */
    bool may_replace;     /* whatever has its name */
    bool keeps_backup;    /* of the file that it replaces */
    temporary *temporary; /* if the descriptor is that of one */
    char final_path[PATH_MAX];
} output_file;

/* Call it before there are threads. */
void note_creation_mask(void);

/* A name of "-" is stdout. */
bool open_output(output_file *output, const char *name, const input_file *input,
                 const options *options);
/* For a name that the caller has found free, or fit to be replaced. */
bool create_output(output_file *output, const char *name, const options *options);

/* Gives the file its name, with the input's mode and times. Either of these ends the output. */
bool commit_output(output_file *output, const input_file *input, const options *options);
void abandon_output(output_file *output);

#endif
