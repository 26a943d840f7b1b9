/* st5, and by other names st5z, unst5 and st5cat. */
#include "cli/commands/bench.h"
#include "cli/commands/list.h"
#include "cli/convert/batches.h"
#include "cli/report/messages.h"
#include "os/process.h"

#include <stdio.h>

/* Only IN OUT shows that whoever asked for a transform did not expect a compressor. */
static bool may_expect_compression(const options *options)
{
    return options->command == COMMAND_TRANSFORM && !options->is_raw &&
           (!options->output_name || options->settings[ST5_OPTION_LEVEL].source ||
            options->removes_input);
}

static exit_status run_command(st5_context *context, options *options)
{
    /* Before the environment can add a level. */
    const bool needs_reminder = may_expect_compression(options);
    if (!configure_context(context, options))
        return STATUS_USAGE;
    if (options->command == COMMAND_LIST_DEVICES)
        return status_of(list_devices(context));
    if (options->command == COMMAND_SHOW_MEMORY)
        return status_of(list_memory(context));
    if (options->command == COMMAND_BENCH)
        return status_of(run_bench(context, options));
    const exit_status status = run_jobs(context, options);
    if (options->command == COMMAND_LIST)
        end_listing(options);
    if (status == STATUS_OK && needs_reminder)
        say_warning(NULL, "this only transforms, and saves no space: st5z or -z compresses");
    return status;
}

static exit_status run(int argc, char **argv)
{
    options options = {.suffix = USUAL_SUFFIX};
    if (!parse_options(argc, argv, &options) || !check_usage(&options))
        return STATUS_USAGE;
    if (options.command == COMMAND_HELP)
        print_help(&options);
    if (options.command == COMMAND_VERSION)
        (void)printf("st5 %s\n", st5_version());
    if (options.command >= COMMAND_HELP)
        return STATUS_OK;
    st5_context *context = st5_create();
    const exit_status status =
        context ? run_command(context, &options) : status_of(say_errno(NULL, "start"));
    st5_destroy(context);
    return status;
}

int main(int argc, char **argv)
{
    prepare_process();
    remove_temporaries_on_signals();
    (void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ); /* a message is one write */
    exit_status status = run(argc, argv);
    /* A network file system may report a failed write only when the file is closed. */
    const bool has_lost_output = ferror(stdout);
    if ((fclose(stdout) != 0 || has_lost_output) && !say_errno("(stdout)", "write"))
        status = STATUS_FAILED;
    return (int)status;
}
