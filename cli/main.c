/* st5, and by other names st5z, unst5 and st5cat. */
#include "bench.h"
#include "help.h"
#include "listing.h"
#include "many_files.h"
#include "messages.h"
#include "os/limits.h"
#include "settings.h"
#include "usage.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void prepare_process(void)
{
    remove_temporaries_on_signals();
    (void)signal(SIGXFSZ, SIG_IGN); /* becomes an error from write() */
    (void)signal(SIGUSR1, SIG_IGN); /* which asks xz for its progress */
    (void)signal(SIGCHLD, SIG_DFL); /* PoCL waits for its linker */
    /* Keeps files off these descriptors. They are opened the wrong way round, so that using a
     * closed stream still fails. */
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        if (fcntl(standard, F_GETFD) < 0)
            (void)open("/dev/null", standard == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    note_creation_mask();
    (void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
}

static void say_log(void *user, st5_log_level level, const char *line)
{
    const options *options = user;
    if (level == ST5_LOG_WARNING)
        say_warning(NULL, "%s", line);
    else if (options->is_verbose)
        say(NULL, "%s", line);
}

static exit_status run_command(st5_context *context, const options *options)
{
    if (options->command == COMMAND_LIST_DEVICES)
        return list_devices(context) ? STATUS_OK : STATUS_FAILED;
    if (options->command == COMMAND_SHOW_MEMORY) {
        (void)printf("Memory that the process may use: %" PRIu64
                     " MiB\nMemory that st5 plans with: %" PRIu64 " MiB\n",
                     find_system_limits("").memory / MIB, st5_memory_budget(context) / MIB);
        return STATUS_OK;
    }
    if (options->command == COMMAND_BENCH)
        return run_bench(context, options) ? STATUS_OK : STATUS_FAILED;
    const exit_status status = process_inputs(context, options);
    if (options->command == COMMAND_LIST)
        end_listing(options);
    /* Only IN OUT shows that whoever asked for a transform did not expect a compressor. */
    if (status == STATUS_OK && options->command == COMMAND_TRANSFORM && !options->is_raw &&
        (!options->output_name || options->names_level || options->removes_input))
        say_warning(NULL, "this only transforms, and saves no space: st5z or -z compresses");
    return status;
}

static exit_status run(int argc, char **argv)
{
    options options = {0};
    if (!parse_options(argc, argv, &options))
        return STATUS_USAGE;
    if (options.command == COMMAND_HELP) {
        print_help(&options);
        return STATUS_OK;
    }
    if (options.command == COMMAND_VERSION) {
        (void)printf("st5 %s\n", st5_version());
        return STATUS_OK;
    }
    set_quietness(options.quietness);
    if (!check_usage(&options) || !complete_settings(&options))
        return STATUS_USAGE;
    st5_context *context = create_context(&options);
    if (!context) {
        (void)say_errno(NULL, "start");
        return STATUS_FAILED;
    }
    st5_set_log(context, say_log, &options);
    const exit_status status = run_command(context, &options);
    st5_destroy(context);
    return status;
}

int main(int argc, char **argv)
{
    prepare_process();
    exit_status status = run(argc, argv);
    /* A network file system may report a failed write only when the file is closed. */
    const bool has_lost_output = ferror(stdout);
    if ((fclose(stdout) != 0 || has_lost_output) && !say_errno("(stdout)", "write"))
        status = STATUS_FAILED;
    return (int)status;
}
