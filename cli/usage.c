#include "usage.h"

#include "messages.h"

#include <string.h>

static bool writes(const options *options)
{
    return options->command <= COMMAND_DECOMPRESS;
}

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
    const int specials = options->is_raw + options->has_range + options->recovers;
    if (specials > 1)
        return refuse_usage(NULL, "--raw, --range and --recover exclude one another");
    if ((options->has_range || options->recovers) && !restores && options->command != COMMAND_TEST)
        return refuse_usage(NULL, "--range and --recover need -d");
    if (options->is_raw && (options->command == COMMAND_COMPRESS || options->takes_many ||
                            options->command == COMMAND_BENCH))
        return refuse_usage(NULL, "--raw transforms or restores one file, and does not compress");
    if (options->has_index != (options->is_raw && restores))
        return refuse_usage(NULL, "-d --raw and --index go together");
    if (options->asks_removal && (options->is_raw || options->has_range || options->to_stdout))
        return refuse_usage(NULL, "--rm needs an output file that holds all of the input");
    for (int i = 0; i < options->name_count; i++)
        if (options->list_name && strcmp(options->list_name, "-") == 0 &&
            strcmp(options->names[i], "-") == 0)
            return refuse_usage(NULL, "stdin cannot hold both names and data");
    return true;
}

/* st5 goes on, as release 1.0 did. */
static bool object_to(const options *options, const char *option, const char *problem)
{
    if (options->is_like_xz)
        return refuse_usage(option, problem);
    say_warning(NULL, "%s: %s", option, problem);
    return true;
}

static bool object_to_unused(const options *options, const char *option)
{
    return object_to(options, option,
                     options->is_raw ? "has no effect with --raw"
                                     : "has no effect in this command");
}

static bool drop_unused_settings(options *options)
{
    const bool measures = options->command == COMMAND_BENCH;
    const bool sorts = encodes(options) || measures;
    const bool frames = sorts && !options->is_raw;
    const bool compresses = options->command == COMMAND_COMPRESS || measures;
    const bool restores = !sorts && !options->is_raw && options->command != COMMAND_LIST;
    const struct {
        st5_option option;
        bool is_used;
        bool is_for_encoder;
    } uses[] = {{ST5_OPTION_LEVEL, frames, true},
                {ST5_OPTION_BLOCK_SIZE, frames, true},
                {ST5_OPTION_FORMAT, frames, true},
                {ST5_OPTION_SEGMENT_SIZE, frames, true},
                {ST5_OPTION_FILTER, compresses, true},
                {ST5_OPTION_CODER, compresses, true},
                {ST5_OPTION_ORDER, sorts || options->is_raw, true},
                {ST5_OPTION_GATHER, sorts, true},
                {ST5_OPTION_MAX_OUTPUT, restores, false},
                {ST5_OPTION_MAX_ZEROS, options->recovers, false}};
    for (size_t i = 0; i < COUNT_OF(uses); i++) {
        setting *setting = &options->settings[uses[i].option];
        if (!setting->is_set || uses[i].is_used)
            continue;
        setting->is_unused = true;
        /* tar -I 'st5z -9' adds -d to extract, so what comes before that is no mistake. */
        if (!(uses[i].is_for_encoder && setting->precedes_command) &&
            !object_to_unused(options, setting_name(uses[i].option)))
            return false;
    }
    if (frames && options->has_overridden_b &&
        !object_to(options, "-b", "has no effect, as the level after it sets the block size"))
        return false;
    return !frames || !options->long_level ||
           object_to(options, options->long_level,
                     options->is_like_xz ? "levels run from 1 to 9"
                                         : "levels run from 1 to 9, so only its last digit counts");
}

static bool drop_unused_flags(options *options)
{
    const bool derives_names = writes(options) && !options->output_name && !options->to_stdout &&
                               !options->is_raw && !options->has_range;
    const struct {
        const char *name;
        bool is_unused;
    } flags[] = {
        {"--verify", options->verifies && !encodes(options) && !options->verify_precedes_command},
        {"--rm", options->asks_removal && !writes(options)},
        {"--json", options->prints_json && options->command != COMMAND_LIST},
        {"--no-sparse", options->refuses_holes && options->command != COMMAND_DECOMPRESS},
        {"-S", options->suffix && !derives_names && !options->recurses}};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].is_unused && !object_to_unused(options, flags[i].name))
            return false;
    options->verifies = options->verifies && encodes(options);
    options->asks_removal = options->asks_removal && writes(options);
    options->removes_input = options->asks_removal || (options->is_like_xz && derives_names &&
                                                       !options->keeps_input && !options->recovers);
    return true;
}

bool check_usage(options *options)
{
    if (options->command >= COMMAND_LIST_DEVICES)
        return true;
    if (!settle_names(options) || !check_combination(options) || !drop_unused_settings(options) ||
        !drop_unused_flags(options))
        return false;
    if (options->command == COMMAND_TRANSFORM && !options->is_raw &&
        (options->settings[ST5_OPTION_LEVEL].is_set || options->removes_input))
        say_warning(NULL, "this only transforms, and saves no space: -z compresses");
    return true;
}
