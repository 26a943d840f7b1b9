/* Opening and closing outputs so that no failure loses data. Each function says why it fails. */
#ifndef ST5_CLI_OUTPUT_H
#define ST5_CLI_OUTPUT_H

#include "cli/files/input.h"
#include "os/temporary.h"

typedef struct output_file {
    const char *name;
    char *derived_name;  /* which `name` may point to */
    char *resolved_name; /* of the file that it links to, if that is what gets replaced */
    bool is_stdout;
    bool is_taken;        /* something had the name at the start */
    file_facts entry;     /* of that, which may be a link */
    bool may_replace;     /* whatever has the name */
    bool may_have_rival;  /* another input, whose output could replace this one */
    bool keeps_backup;    /* of the file that it replaces */
    bool awaits_flush;    /* of its file system, in place of its own */
    int descriptor;       /* ST5_DISCARD while it is not open */
    temporary *temporary; /* until it has its name */
} output_file;

/* Settles the name, and looks at what has it. Changes nothing on disk. */
bool find_output(output_file *output, const input_file *input, const options *options);
/* With `shares_flush`, the output may be left to await one: see shared_flush.h. */
bool open_output(output_file *output, const input_file *input, const options *options,
                 bool shares_flush);
/* Gives a whole output the input's permissions and times, and its name. One that replaces a file
 * gets the name only once it is flushed, which may be left to replace_with_output(). */
bool close_output(output_file *output, const input_file *input);
bool replace_with_output(output_file *output);
/* Frees it, and removes what has not got its name. */
void end_output(output_file *output);

#endif
