/* Tells a context what the command line and the environment ask for. */
#include "cli/options/options.h"
#include "cli/options/values.h"
#include "cli/report/messages.h"

#include <stdlib.h>

static bool accept_status(const st5_context *context, const char *source, st5_status status)
{
    return status == ST5_OK || refuse_usage(source, st5_error_detail(context));
}

/* An empty variable counts as unset. */
static const char *read_variable(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static bool take_default(const char *variable, setting *setting)
{
    const char *text = read_variable(variable);
    if (setting->source || !text)
        return true;
    setting->source = variable;
    return parse_size(variable, text, &setting->value);
}

/* The library finds contradictions when it is called, which would be once for each file. */
static bool check_agreement(st5_context *context, const options *options)
{
    if (!encodes(options) || !(options->settings[ST5_OPTION_FORMAT].source ||
                               options->settings[ST5_OPTION_SEGMENT_SIZE].source))
        return true;
    char frame[1024];
    size_t written;
    (void)st5_set_devices(context, "host");
    const st5_status status = (options->command == COMMAND_COMPRESS ? st5_compress : st5_transform)(
        context, NULL, 0, frame, sizeof frame, &written);
    return status != ST5_ERROR_ARGUMENT || accept_status(context, NULL, status);
}

static int stop_at_frame_end(void *user, uint64_t read, uint64_t written)
{
    (void)user, (void)read, (void)written;
    return 1;
}

static void say_log(void *user, st5_log_level level, const char *line)
{
    if (level == ST5_LOG_WARNING)
        say_warning(NULL, "%s", line);
    else if (((const options *)user)->is_verbose)
        say(NULL, "%s", line);
}

bool configure_context(st5_context *context, options *options)
{
    setting *settings = options->settings;
    if (!take_default("ST5_LEVEL", &settings[ST5_OPTION_LEVEL]) ||
        !take_default("ST5_THREADS", &settings[ST5_OPTION_THREADS]))
        return false;
    /* In this order, -b comes after the level, which also sets the block size. */
    for (st5_option option = ST5_OPTION_LEVEL; option < SETTINGS; option++)
        if (settings[option].source &&
            !accept_status(context, settings[option].source,
                           st5_set_option(context, option, settings[option].value)))
            return false;
    if (!check_agreement(context, options))
        return false;
    (void)st5_set_option(context, ST5_OPTION_SPARSE,
                         options->command == COMMAND_DECOMPRESS && !options->refuses_holes);
    st5_set_frame_end(context, options->takes_one_frame ? stop_at_frame_end : NULL, NULL);
    st5_set_log(context, say_log, options);
    const char *source = options->devices ? "--device" : "ST5_DEVICE";
    if (!options->devices)
        options->devices = read_variable(source);
    return accept_status(context, source,
                         st5_set_devices(context, options->devices ? options->devices : "auto"));
}
