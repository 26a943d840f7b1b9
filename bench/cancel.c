/* How soon a call returns once it is cancelled. A row's time is the longest such wait. */
#include "bench.h"

#include <stdlib.h>
#include <unistd.h>

#define TRIES 4U

typedef struct canceller {
    st5_context *context;
    double delay;
    double cancelled_at;
} canceller;

static void *cancel_later(void *argument)
{
    canceller *canceller = argument;
    (void)usleep((useconds_t)(1e6 * canceller->delay));
    canceller->cancelled_at = seconds_now();
    st5_cancel(canceller->context);
    return NULL;
}

/* One whole call, and then others that are cancelled at even steps through its time. */
static void time_cancels(st5_context *context, frame_call *call, const blob *from, const blob *to,
                         row row)
{
    u8 *out = new_buffer(to->size);
    size_t written;
    double whole = 0;
    for (u32 run = 0; run < 2; run++) {
        const double start = seconds_now();
        expect_ok(context, call(context, from->bytes, from->size, out, to->size, &written));
        whole = seconds_now() - start;
    }
    expect_same(row.name, out, written, to->bytes, to->size);
    for (u32 step = 1; step <= TRIES; step++) {
        canceller canceller = {context, whole * step / (TRIES + 2), 0};
        pthread_t thread;
        if (!start_thread(&thread, cancel_later, &canceller))
            die("cannot start a thread");
        const st5_status status = call(context, from->bytes, from->size, out, to->size, NULL);
        const double end = seconds_now();
        pthread_join(thread, NULL);
        if (status != ST5_ERROR_CANCELLED)
            expect_ok(context, status);
        if (end - canceller.cancelled_at > row.seconds)
            row.seconds = end - canceller.cancelled_at;
    }
    print_row(&row, NULL);
    free(out);
}

void bench_cancel(void)
{
    static const u32 levels[] = {ST5_DEFAULT_LEVEL, 7, ST5_MAX_LEVEL};
    const char *devices = has_gpu() ? "gpu" : "host";
    const blob input = load_input(has_gpu() ? base_size() : base_size() / 2);
    for (u32 i = 0; i < COUNT_OF(levels); i++) {
        st5_context *context = new_context(devices);
        expect_ok(context, st5_set_option(context, ST5_OPTION_LEVEL, levels[i]));
        blob archive = encode_blob(context, ST5_COMPRESS, &input);
        time_cancels(context, st5_compress, &input, &archive,
                     new_row(device_name(devices), 0, "cancel-compress-level-%u", levels[i]));
        time_cancels(context, st5_decompress, &archive, &input,
                     new_row(device_name(devices), 0, "cancel-decompress-level-%u", levels[i]));
        free_blob(&archive);
        st5_destroy(context);
    }
}
