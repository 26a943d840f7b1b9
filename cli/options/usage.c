/* What the options mean together. */
#include "cli/options/options.h"
#include "cli/report/messages.h"
#include "os/files.h"

#include <string.h>

static bool settle_names(options *options)
{
    const bool has_many_names = options->name_count > 1;
    if (options->output_name && !writes(options))
        return refuse_usage("-o", "this command writes no output");
    if (options->output_name &&
        (has_many_names || options->recurses || options->list_name || options->to_stdout))
        return refuse_usage("-o", "takes one input, and excludes -c");
    if (options->command == COMMAND_BENCH)
        return (options->name_count == 1 && !options->recurses && !options->list_name) ||
               refuse_usage("--bench", "takes one file");
    if (options->recurses && options->name_count == 0 && !options->list_name)
        return refuse_usage("-r", "needs a directory");
    if (!writes(options) || options->recurses || options->list_name ||
        (has_many_names && (options->to_stdout || options->is_like_xz)))
        options->takes_many = true;
    if (options->takes_many || !has_many_names)
        return true;
    if (options->name_count > 2)
        return refuse_usage(NULL, "too many names: -m takes many inputs");
    options->has_bare_output = true;
    options->output_name = options->names[1];
    options->name_count = 1;
    return true;
}

static bool check_combination(const options *options)
{
    const bool restores = options->command == COMMAND_DECOMPRESS;
    const int specials =
        options->is_raw + options->has_range + options->recovers + options->takes_one_frame;
    if (specials > 1)
        return refuse_usage(NULL,
                            "--raw, --range, --recover and --single-stream exclude one another");
    if ((options->has_range || options->recovers) && !restores && options->command != COMMAND_TEST)
        return refuse_usage(NULL, "--range and --recover need -d");
    if (options->is_raw && (options->command == COMMAND_COMPRESS || options->takes_many ||
                            options->command == COMMAND_BENCH))
        return refuse_usage(NULL, "--raw transforms or restores one file, and does not compress");
    if ((options->index.source != NULL) != (options->is_raw && restores))
        return refuse_usage(NULL, "-d --raw and --index go together");
    if (options->asks_removal &&
        (options->is_raw || options->has_range || options->to_stdout || options->takes_one_frame))
        return refuse_usage(NULL, "--rm needs an output file that holds all of the input");
    if (!*options->suffix || folder_length(options->suffix))
        return refuse("-S", "a suffix cannot be empty, or hold a /");
    for (int i = 0; i < options->name_count; i++)
        if (options->list_name && strcmp(options->list_name, "-") == 0 &&
            strcmp(options->names[i], "-") == 0)
            return refuse_usage(NULL, "stdin cannot hold both names and data");
    return true;
}

/* An option that does not apply passes, as tar -I 'st5z -9' runs st5z -9 -d to extract. */
static void settle_settings(options *options)
{
    const bool measures = options->command == COMMAND_BENCH;
    const bool sorts = encodes(options) || measures;
    const bool frames = sorts && !options->is_raw;
    const bool compresses = options->command == COMMAND_COMPRESS || measures;
    const bool restores = !sorts && !options->is_raw && options->command != COMMAND_LIST;
    const struct {
        st5_option option;
        bool is_used;
    } uses[] = {{ST5_OPTION_LEVEL, frames},
                {ST5_OPTION_BLOCK_SIZE, frames},
                {ST5_OPTION_FORMAT, frames},
                {ST5_OPTION_SEGMENT_SIZE, frames},
                {ST5_OPTION_FILTER, compresses},
                {ST5_OPTION_CODER, compresses},
                {ST5_OPTION_ORDER, sorts || options->is_raw},
                {ST5_OPTION_GATHER, sorts},
                {ST5_OPTION_MAX_OUTPUT, restores},
                {ST5_OPTION_MAX_ZEROS, options->recovers}};
    setting *coder = &options->settings[ST5_OPTION_CODER];
    if (options->is_extreme && !coder->source && options->settings[ST5_OPTION_FORMAT].value != 1)
        *coder = (setting){"--extreme", ST5_CODER_ADAPTIVE};
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (!uses[i].is_used)
            options->settings[uses[i].option] = (setting){0};
    if (frames && options->long_level)
        say_warning(options->long_level, "levels run from 0 to 9, so only its last digit counts");
}

bool check_usage(options *options)
{
    const bool decodes = options->command >= COMMAND_DECOMPRESS && options->command <= COMMAND_LIST;
    options->settings[ST5_OPTION_MEMORY] =
        decodes ? options->decoding_memory : options->encoding_memory;
    if (options->command >= COMMAND_LIST_DEVICES)
        return true;
    options->takes_one_frame = options->takes_one_frame && decodes;
    options->verifies = options->verifies && encodes(options);
    options->asks_removal = options->asks_removal && writes(options);
    if (!settle_names(options) || !check_combination(options))
        return false;
    settle_settings(options);
    options->removes_input =
        options->asks_removal ||
        (options->is_like_xz && derives_names(options) && !options->keeps_input &&
         !options->recovers && !options->takes_one_frame);
    return true;
}
