/* A program written for release 1.1, whose headers lie beside it. It makes the calls and sets the
 * options that were new in those, and must go on working, unchanged, with each later library. */
#include "st5.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIZE 20000
#define SEGMENT 8000
#define ROOM 30000
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define OK(call) CHECK((call) == ST5_OK)

static st5_context *context;
static char text[SIZE];
static char packed[ROOM];
static char restored[ROOM];
static size_t size;
static size_t written;

static void fail(const char *condition, int line)
{
    (void)fprintf(stderr, "client.c:%d: %s: %s\n", line, condition, st5_error_detail(context));
    exit(EXIT_FAILURE);
}

static void check_restored(void)
{
    CHECK(written == SIZE && memcmp(restored, text, SIZE) == 0);
    memset(restored, 0, sizeof restored);
    written = 0;
}

static void on_segment(void *user, const st5_segment_info *segment)
{
    uint64_t *offset = user;
    CHECK(segment->format == 2 && segment->content_offset == *offset && *segment->recipe);
    *offset += segment->content_size;
}

static void use_options(void)
{
    static const st5_filter filters[] = {ST5_FILTER_AUTO, ST5_FILTER_X86, ST5_FILTER_ARM64,
                                         ST5_FILTER_PLANES + 4, ST5_FILTER_NONE};
    size_t index;
    OK(st5_set_option(context, ST5_OPTION_ORDER, ST5_ORDER_FULL));
    OK(st5_transform_block(context, "banana", 6, packed, 6, &index));
    CHECK(index == 4 && memcmp(packed, "annbaa", 6) == 0);
    OK(st5_set_option(context, ST5_OPTION_ORDER, ST5_ORDER_5));
    OK(st5_transform_block(context, "banana", 6, packed, 6, &index));
    CHECK(index == 3 && memcmp(packed, "nnbaaa", 6) == 0);
    OK(st5_set_option(context, ST5_OPTION_SEGMENT_SIZE, SEGMENT));
    /* Each filter and coder, in the default format and then in format 2. */
    for (unsigned i = 0; i < 10; i++) {
        OK(st5_set_option(context, ST5_OPTION_FORMAT, i < 5 ? 0 : 2));
        OK(st5_set_option(context, ST5_OPTION_FILTER, filters[i % 5]));
        OK(st5_set_option(context, ST5_OPTION_ITEM_SIZE, i % 5 ? 0 : 4));
        OK(st5_set_option(context, ST5_OPTION_CODER,
                          i % 2 ? ST5_CODER_STATIC : ST5_CODER_ADAPTIVE));
        OK(st5_compress(context, text, SIZE, packed, ROOM, &size));
        OK(st5_decompress(context, packed, size, restored, ROOM, &written));
        check_restored();
    }
    uint64_t offset = 0;
    st5_info info;
    st5_set_segment_visitor(context, on_segment, &offset);
    OK(st5_inspect(context, packed, size, &info, sizeof info));
    CHECK(offset == SIZE && info.segments == 3 && info.segment_size == SEGMENT);
    OK(st5_set_option(context, ST5_OPTION_MAX_OUTPUT, SIZE - 1));
    CHECK(st5_decompress(context, packed, size, restored, ROOM, &written) == ST5_ERROR_LIMIT);
    OK(st5_set_option(context, ST5_OPTION_MAX_OUTPUT, UINT64_MAX));
    OK(st5_set_option(context, ST5_OPTION_MAX_ZEROS, ST5_DEFAULT_MAX_ZEROS));
    CHECK(st5_memory_budget(context) > 0 && !st5_used_untested_driver(context));
}

static int64_t read_packed(void *user, void *bytes, size_t count, uint64_t offset)
{
    count = count < size - offset ? count : size - offset;
    memcpy(bytes, (char *)user + offset, count);
    return (int64_t)count;
}

static void use_readers(void)
{
    st5_reader *reader;
    uint64_t in_archive;
    uint64_t in_content;
    CHECK(st5_reader_open(context, packed, size - 1, &reader) == ST5_ERROR_TRUNCATED);
    OK(st5_set_option(context, ST5_OPTION_CACHE, SEGMENT));
    OK(st5_reader_open(context, packed, size, &reader));
    CHECK(st5_reader_size(reader) == SIZE && st5_reader_segment_count(reader) == 3);
    CHECK(st5_reader_segment_offset(reader, 1) == SEGMENT);
    st5_reader_frame_start(reader, 3, &in_archive, &in_content);
    CHECK(in_archive == size && in_content == SIZE);
    OK(st5_reader_seek(reader, SIZE - 5));
    OK(st5_reader_read(reader, restored, ROOM, &written));
    CHECK(written == 5 && !memcmp(restored, text + SIZE - 5, 5) && st5_reader_tell(reader) == SIZE);
    st5_reader_close(reader);
    for (int is_known = 0; is_known < 2; is_known++) {
        OK(st5_reader_open_callback(context, read_packed, packed,
                                    is_known ? size : ST5_UNKNOWN_SIZE, &reader));
        OK(st5_reader_read(reader, restored, ROOM, &written));
        st5_reader_close(reader);
        check_restored();
    }
}

static void use_files(void)
{
    const int archive = memfd_create("archive", 0);
    const int out = memfd_create("out", 0);
    CHECK(pwrite(archive, packed, size, 0) == (ssize_t)size);
    OK(st5_set_option(context, ST5_OPTION_SPARSE, 1));
    OK(st5_set_option(context, ST5_OPTION_WRITE_AHEAD, 1));
    OK(st5_decompress_fd(context, archive, out));
    written = (size_t)pread(out, restored, ROOM, 0);
    check_restored();
}

/* The examples beside it make the other new calls. */
int main(void)
{
    context = st5_create();
    CHECK(read(open("data/sample.txt", O_RDONLY), text, SIZE) == SIZE);
    OK(st5_set_devices(context, "host"));
    OK(st5_set_option(context, ST5_OPTION_BLOCK_SIZE, 5000));
    use_options();
    use_readers();
    use_files();
    st5_cancel(context);
    st5_destroy(context);
    return EXIT_SUCCESS;
}
