#include "settings.h"

#include "messages.h"
#include "values.h"

#include <stdlib.h>

static bool accept_status(const st5_context *context, const char *name, st5_status status)
{
    return status == ST5_OK || refuse_usage(name, st5_error_detail(context));
}

/* An empty variable counts as unset. */
static const char *read_variable(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static bool take_default(st5_context *trial, const char *variable, st5_option option,
                         options *options)
{
    setting *setting = &options->settings[option];
    const char *text = read_variable(variable);
    if (setting->is_set || !text)
        return true;
    setting->is_set = true;
    return parse_size(variable, text, &setting->value) &&
           accept_status(trial, variable, st5_set_option(trial, option, setting->value));
}

static bool check_values(st5_context *trial, options *options)
{
    for (st5_option option = ST5_OPTION_LEVEL; option < COUNT_OF(options->settings); option++) {
        const setting *setting = &options->settings[option];
        if (setting->is_set && !accept_status(trial, setting_name(option),
                                              st5_set_option(trial, option, setting->value)))
            return false;
    }
    const char *source = options->devices ? "--device" : "ST5_DEVICE";
    if (!options->devices)
        options->devices = read_variable(source);
    return (!options->devices ||
            accept_status(trial, source, st5_set_devices(trial, options->devices))) &&
           take_default(trial, "ST5_LEVEL", ST5_OPTION_LEVEL, options) &&
           take_default(trial, "ST5_THREADS", ST5_OPTION_THREADS, options);
}

/* The library finds contradictions when it is called, which would be once for each file. */
static bool check_agreement(const options *options)
{
    if (!encodes(options) || options->is_raw ||
        !(options->settings[ST5_OPTION_FORMAT].is_set ||
          options->settings[ST5_OPTION_SEGMENT_SIZE].is_set))
        return true;
    st5_context *trial = create_context(options);
    if (!trial)
        return say_errno(NULL, "start");
    (void)st5_set_devices(trial, "host");
    char frame[1024];
    size_t written;
    const st5_status status = (options->command == COMMAND_COMPRESS ? st5_compress : st5_transform)(
        trial, NULL, 0, frame, sizeof frame, &written);
    const bool ok = status != ST5_ERROR_ARGUMENT || accept_status(trial, NULL, status);
    st5_destroy(trial);
    return ok;
}

bool complete_settings(options *options)
{
    st5_context *trial = st5_create();
    const bool ok = trial ? check_values(trial, options) : say_errno(NULL, "start");
    st5_destroy(trial);
    return ok && check_agreement(options);
}

static int stop_at_frame_end(void *user, uint64_t read, uint64_t written)
{
    (void)user, (void)read, (void)written;
    return 1;
}

st5_context *create_context(const options *options)
{
    st5_context *context = st5_create();
    if (!context)
        return NULL;
    /* In this order, -b comes after the level, which also sets the block size. */
    for (st5_option option = ST5_OPTION_LEVEL; option < COUNT_OF(options->settings); option++)
        if (options->settings[option].is_set && !options->settings[option].is_unused)
            (void)st5_set_option(context, option, options->settings[option].value);
    if (options->devices)
        (void)st5_set_devices(context, options->devices);
    (void)st5_set_option(context, ST5_OPTION_SPARSE, writes_holes(options));
    if (options->takes_one_frame)
        st5_set_frame_end(context, stop_at_frame_end, NULL);
    return context;
}

void limit_context(st5_context *context, const options *options, uint64_t bytes)
{
    /* 0 would lift the limit. */
    if (memory_limit(options))
        (void)st5_set_option(context, ST5_OPTION_MEMORY, bytes ? bytes : 1);
}
