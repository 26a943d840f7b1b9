/* Opening and closing files so that no failure loses data. Each function says why it fails. */
#ifndef ST5_CLI_FILES_H
#define ST5_CLI_FILES_H

#include "options.h"

#include <sys/stat.h>
#include <sys/types.h>

typedef struct input_file {
    const char *name;
    bool is_stdin;
    int descriptor;
    struct stat facts;
} input_file;

typedef struct output_file {
    const char *name;
    int descriptor;
    bool is_borrowed; /* stdout, or ST5_DISCARD */
    char *final_path; /* if the descriptor is that of a temporary file */
} output_file;

/* Makes signals remove the temporary file, and keeps files off descriptors 0 to 2. */
void prepare_process(void);

/* A name of "-" is stdin or stdout. */
bool open_input(input_file *input, const char *name);
void close_input(const input_file *input);
/* Only if it is still the file that was read. */
bool remove_input(const input_file *input);

bool open_output(output_file *output, const char *name, const input_file *input,
                 const options *options);
/* Gives the file its name, with the input's mode and times. Either of these ends the output. */
bool commit_output(output_file *output, const input_file *input, const options *options);
void abandon_output(output_file *output);

/* These two say nothing, and leave errno. The first stops short only at the end. */
ssize_t read_fully(int descriptor, void *bytes, size_t size);
bool write_fully(int descriptor, const void *bytes, size_t size);

#endif
