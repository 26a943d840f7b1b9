/* st5: pairs each input with its output, and sums up the exit status. */
#include "listing.h"
#include "messages.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define SUFFIX ".st5"

static void say_log(void *user, st5_log_level level, const char *line)
{
    const options *options = user;
    if (level == ST5_LOG_WARNING && !options->is_quiet)
        say("warning", "%s", line);
    else if (options->is_verbose)
        say(NULL, "%s", line);
}

/* A range or a bare block goes to stdout: under the usual name it would pass for something else. */
static const char *derive_name(const options *options, const input_file *input, char *name,
                               size_t capacity)
{
    if (input->is_stdin || options->to_stdout || options->is_raw || options->has_range)
        return "-";
    const char *suffix = strrchr(input->name, '.');
    if (encodes(options)) {
        (void)snprintf(name, capacity, "%s" SUFFIX, input->name);
    } else if (suffix && strcmp(suffix, SUFFIX) == 0 && suffix > input->name && suffix[-1] != '/') {
        (void)snprintf(name, capacity, "%.*s", (int)(suffix - input->name), input->name);
    } else {
        return NULL;
    }
    return strcmp(name, "-") == 0 ? "./-" : name;
}

/* If it is not an archive at all, that is the more useful thing to say. */
static void refuse_name(const conversion *job)
{
    st5_info info;
    if (S_ISREG(job->input.facts.st_mode) &&
        st5_inspect_fd(job->context, job->input.descriptor, &info, sizeof info) == ST5_ERROR_FORMAT)
        (void)check_status(job, ST5_ERROR_FORMAT);
    else
        say(job->input.name, "does not end in " SUFFIX ": name the output, or use -c");
}

static exit_status write_output(conversion *job, const char *name)
{
    const options *options = job->options;
    char derived[PATH_MAX + sizeof SUFFIX];
    if (!name)
        name = derive_name(options, &job->input, derived, sizeof derived);
    if (!name)
        refuse_name(job);
    if (!name || !open_output(&job->output, name, &job->input, options))
        return STATUS_FAILED;
    const exit_status status = convert(job);
    if (status == STATUS_FAILED)
        abandon_output(&job->output);
    else if (!commit_output(&job->output, &job->input, options) ||
             (status == STATUS_OK && options->removes_input && !remove_input(&job->input)))
        return STATUS_FAILED;
    return status;
}

static exit_status process(st5_context *context, const options *options, const char *in,
                           const char *out)
{
    conversion job = {context, options, .output = {.name = "", .descriptor = ST5_DISCARD}};
    if (!open_input(&job.input, in))
        return STATUS_FAILED;
    exit_status status = STATUS_FAILED;
    if (!encodes(options) && !options->forces && isatty(job.input.descriptor))
        say(job.input.name, "is a terminal: name a file (see st5 --help)");
    else if (options->command == COMMAND_LIST)
        status = list_archive(&job) ? STATUS_OK : STATUS_FAILED;
    else if (options->command == COMMAND_TEST)
        status = convert(&job);
    else
        status = write_output(&job, out);
    close_input(&job.input);
    return status;
}

static exit_status process_all(st5_context *context, const options *options)
{
    if (!options->takes_many || options->name_count == 0)
        return process(context, options, options->name_count > 0 ? options->names[0] : "-",
                       options->name_count > 1 ? options->names[1] : NULL);
    exit_status worst = STATUS_OK;
    for (int i = 0; i < options->name_count; i++) {
        const exit_status status = process(context, options, options->names[i], NULL);
        worst = status == STATUS_OK || worst == STATUS_FAILED ? worst : status;
    }
    return worst;
}

static exit_status run(st5_context *context, int argc, char **argv)
{
    options options = {0};
    if (!parse_options(argc, argv, &options, context))
        return STATUS_USAGE;
    st5_set_log(context, say_log, &options);
    switch (options.command) {
    case COMMAND_HELP:
        print_help();
        return STATUS_OK;
    case COMMAND_VERSION:
        (void)printf("st5 %s\n", st5_version());
        return STATUS_OK;
    case COMMAND_LIST_DEVICES:
        return list_devices(context) ? STATUS_OK : STATUS_FAILED;
    default:
        return process_all(context, &options);
    }
}

int main(int argc, char **argv)
{
    prepare_process();
    (void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    st5_context *context = st5_create();
    if (!context)
        return !say_errno(NULL, "start");
    exit_status status = run(context, argc, argv);
    st5_destroy(context);
    /* A network file system may report a failed write only when the file is closed. */
    const bool has_lost_output = ferror(stdout);
    if ((fclose(stdout) != 0 || has_lost_output) && !say_errno("(stdout)", "write"))
        status = STATUS_FAILED;
    return (int)status;
}
