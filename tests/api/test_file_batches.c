/* st5_batch_fd. */
#include "support/archives.h"
#include "support/faults.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define BLOCK ((size_t)100)
#define SEGMENT (BLOCK * MAX_SEGMENT_BLOCKS)
#define ITEMS 60
#define SKIPPED 7

static st5_context *context;
static struct {
    bytes in;
    bytes expected;
    st5_outcome outcome;
    int descriptors[2];
    u32 finishes;
    bool is_right;
} items[ITEMS];
static u64 sizes[ITEMS];
static atomic_uint open_items;
static atomic_uint most_open;
static size_t full_disk = ITEMS;
static size_t cancelling = ITEMS;

/* Some items are empty, some have several segments, and some are pipes. */
static void make_items(st5_operation operation)
{
    for (size_t i = 0; i < ITEMS; i++) {
        const bytes content = make_data(i % 5 ? PROSE : NOISE, i % 9 ? i * 77 : i / 9 * SEGMENT);
        const bytes archive = encode(context, ST5_COMPRESS, content);
        items[i].in = operation == ST5_COMPRESS ? content : archive;
        items[i].expected = operation == ST5_COMPRESS ? archive : content;
        sizes[i] = items[i].in.size;
    }
    st5_destroy(context);
}

static void free_items(void)
{
    for (size_t i = 0; i < ITEMS; i++) {
        free(items[i].in.data);
        free(items[i].expected.data);
    }
    st5_destroy(context);
}

static int open_item(void *user, size_t number, int *in, int *out)
{
    (void)user;
    if (number == SKIPPED)
        return 1;
    if (number == cancelling)
        st5_cancel(context);
    *in = items[number].descriptors[0] =
        (number % 9 == 4 ? pipe_with : file_with)(items[number].in);
    *out = items[number].descriptors[1] =
        number == full_disk ? open("/dev/full", O_WRONLY | O_CLOEXEC) : file_with((bytes){0});
    const u32 count = ++open_items;
    most_open = max_u32(most_open, count);
    return 0;
}

static void finish_item(void *user, size_t number, const st5_outcome *outcome)
{
    (void)user;
    items[number].finishes++;
    items[number].outcome = *outcome;
    close(items[number].descriptors[0]);
    if (outcome->status == ST5_OK) {
        const bytes out = drain_file(items[number].descriptors[1]);
        items[number].is_right = are_equal(out, items[number].expected) &&
                                 outcome->bytes_read == sizes[number] &&
                                 outcome->bytes_written == out.size;
        free(out.data);
    } else {
        close(items[number].descriptors[1]);
    }
    open_items--;
}

START_TEST(each_item_gets_what_it_would_alone)
{
    const st5_operation operation = _i % 2 ? ST5_DECOMPRESS : ST5_COMPRESS;
    const int variant = _i / 2;
    context = open_host(BLOCK);
    make_items(operation);
    context = variant == 1 ? open_opencl(BLOCK) : open_host(BLOCK);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 6));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_WRITE_AHEAD, variant % 2));
    threads_left = variant == 2 ? 0 : -1;
    if (variant == 3)
        EXPECT_OK(context, st5_set_option(context, ST5_OPTION_MEMORY,
                                          st5_memory_needed(context, operation, MIB)));
    if (variant == 4)
        ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}), 0);
    EXPECT_OK(context, st5_batch_fd(context, operation, ITEMS, variant == 3 ? NULL : sizes,
                                    open_item, finish_item, NULL));
    for (size_t i = 0; i < ITEMS; i++)
        ck_assert_msg(items[i].finishes == (i != SKIPPED) && items[i].is_right == (i != SKIPPED),
                      "item %zu", i);
    ck_assert(variant != 4 || most_open <= 8);
    free_items();
}
END_TEST

START_TEST(items_fail_alone_and_the_first_is_reported)
{
    context = open_host(BLOCK);
    make_items(ST5_DECOMPRESS);
    context = open_host(BLOCK);
    full_disk = 3;
    items[27].in.data[items[27].in.size / 2] ^= 1;
    items[40].in.size--;
    EXPECT_STATUS(context,
                  st5_batch_fd(context, ST5_DECOMPRESS, ITEMS, sizes, open_item, finish_item, NULL),
                  ST5_ERROR_WRITE);
    ck_assert(errno == ENOSPC && items[3].outcome.error_number == ENOSPC);
    ck_assert_ptr_nonnull(strstr(st5_error_detail(context), "item 3: "));
    ck_assert(items[27].outcome.status == ST5_ERROR_CORRUPT &&
              items[40].outcome.status == ST5_ERROR_TRUNCATED);
    for (size_t i = 0; i < ITEMS; i++)
        ck_assert(items[i].is_right == (i != SKIPPED && i != 3 && i != 27 && i != 40));
    free_items();
}
END_TEST

START_TEST(a_cancel_finishes_the_open_items_and_opens_no_more)
{
    context = open_host(BLOCK);
    make_items(ST5_COMPRESS);
    context = open_host(BLOCK);
    cancelling = 10;
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 1));
    EXPECT_STATUS(context,
                  st5_batch_fd(context, ST5_COMPRESS, ITEMS, NULL, open_item, finish_item, NULL),
                  ST5_ERROR_CANCELLED);
    ck_assert(open_items == 0 && items[10].outcome.status == ST5_ERROR_CANCELLED &&
              items[11].finishes == 0);
    free_items();
}
END_TEST

static int refuse_frame_end(void *user, uint64_t read, uint64_t written)
{
    (void)user, (void)read, (void)written;
    ck_abort_msg("a batch reported the end of a frame");
}

START_TEST(one_item_is_a_batch_too)
{
    context = open_host(BLOCK);
    make_items(ST5_DECOMPRESS);
    context = open_host(BLOCK);
    st5_set_frame_end(context, refuse_frame_end, NULL);
    EXPECT_OK(context,
              st5_batch_fd(context, ST5_DECOMPRESS, 1, NULL, open_item, finish_item, NULL));
    ck_assert(items[0].is_right);
    free_items();
}
END_TEST

static pthread_t caller;
static int silent_pipe[2];
static atomic_bool has_given_pipe;
static atomic_bool has_caller_finished;

/* The other thread gets a pipe that never ends, and the caller's an empty file. */
static int open_by_thread(void *user, size_t number, int *in, int *out)
{
    (void)user, (void)number;
    const bool is_caller = pthread_equal(pthread_self(), caller);
    while (is_caller && !has_given_pipe)
        sleep_milliseconds(1);
    *in = is_caller ? file_with((bytes){0}) : silent_pipe[0];
    *out = ST5_DISCARD;
    has_given_pipe = true;
    return 0;
}

static void note_finish(void *user, size_t number, const st5_outcome *outcome)
{
    (void)user, (void)number, (void)outcome;
    has_caller_finished = true;
}

static int stop_late(void *ticks_left)
{
    return has_caller_finished && --*(int *)ticks_left == 0;
}

START_TEST(the_caller_ticks_after_its_own_items_are_finished)
{
    int ticks_left = 3;
    context = open_host(BLOCK);
    caller = pthread_self();
    ck_assert_int_eq(pipe(silent_pipe), 0);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_THREADS, 2));
    st5_set_tick(context, stop_late, &ticks_left);
    EXPECT_STATUS(context,
                  st5_batch_fd(context, ST5_COMPRESS, 2, NULL, open_by_thread, note_finish, NULL),
                  ST5_ERROR_CANCELLED);
    st5_destroy(context);
}
END_TEST

Suite *file_batches_suite(void)
{
    Suite *suite = suite_create("file_batches");
    TCase *tests = add_case(suite, "file_batches");
    tcase_add_loop_test(tests, each_item_gets_what_it_would_alone, 0, 10);
    tcase_add_test(tests, items_fail_alone_and_the_first_is_reported);
    tcase_add_test(tests, a_cancel_finishes_the_open_items_and_opens_no_more);
    tcase_add_test(tests, one_item_is_a_batch_too);
    tcase_add_test(tests, the_caller_ticks_after_its_own_items_are_finished);
    return suite;
}
