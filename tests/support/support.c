#include "support/support.h"
#include "schedule/devices.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

void expect_status(const st5_context *context, st5_status status, st5_status expected,
                   const char *call, const char *file, int line)
{
    if (status != expected)
        ck_abort_msg("%s:%d: %s gave %d, not %d: %s", file, line, call, status, expected,
                     st5_error_detail(context));
}

bytes new_bytes(size_t size)
{
    const bytes fresh = {malloc(size ? size : 1), size};
    if (!fresh.data)
        abort();
    return fresh;
}

bytes copy_bytes(const void *data, size_t size)
{
    const bytes copy = new_bytes(size);
    if (size)
        memcpy(copy.data, data, size);
    return copy;
}

void append_bytes(bytes *to, const void *data, size_t size)
{
    if (size == 0)
        return;
    u8 *larger = realloc(to->data, to->size + size);
    if (!larger)
        abort();
    memcpy(larger + to->size, data, size);
    *to = (bytes){larger, to->size + size};
}

int collect(void *user, const void *data, size_t size)
{
    append_bytes(user, data, size);
    return 0;
}

bytes read_file(const char *path)
{
    bytes content = {0};
    u8 part[65536];
    FILE *file = fopen(path, "rbe");
    ck_assert_msg(file, "cannot open %s", path);
    for (size_t got; (got = fread(part, 1, sizeof part, file)) > 0;)
        append_bytes(&content, part, got);
    ck_assert_int_eq(fclose(file), 0);
    return content;
}

bool are_equal(bytes a, bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

void expect_equal(bytes made, bytes expected)
{
    ck_assert_msg(are_equal(made, expected), "%zu bytes differ from the %zu expected", made.size,
                  expected.size);
    free(made.data);
}

static u32 next_random(u64 *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (u32)(*state >> 33);
}

static void make_prose(bytes text, u64 *state)
{
    for (size_t at = 0; at < text.size;) {
        const bool repeats = at > 1000 && next_random(state) % 300 == 0;
        const size_t distance = repeats ? 1 + next_random(state) % at : 0;
        u64 word = next_random(state) % (1 + next_random(state) % 900);
        const size_t length = repeats ? 100 + next_random(state) % 900 : 2 + word % 8;
        for (size_t end = min_u64(at + length, text.size); at < end; at++)
            text.data[at] = repeats         ? text.data[at - distance]
                            : at + 1 == end ? ' '
                                            : (u8)('a' + next_random(&word) % 26);
    }
}

bytes make_data(pattern pattern, size_t size)
{
    const bytes made = new_bytes(size);
    u64 state = size * PATTERN_COUNT + pattern;
    u32 run = 0;
    if (pattern == PROSE)
        make_prose(made, &state);
    for (size_t i = 0; i < size && pattern != PROSE; i++) {
        if (pattern <= ONES) {
            made.data[i] = pattern == ONES ? 0xFF : 0;
        } else if (pattern <= PERIOD_6) {
            made.data[i] = (u8)(0xFF - 51 * (i % pattern));
        } else if (run > 0) {
            made.data[i] = made.data[i - 1];
            run--;
        } else {
            made.data[i] = (u8)(next_random(&state) & (pattern == TWO_SYMBOLS ? 0x80 : 0xFF));
            run = pattern == RUNS ? next_random(&state) % (1U << next_random(&state) % 13) : 0;
        }
    }
    return made;
}

route routes[16];
int route_count;
int carry_route_count;

static bool has_nvidia(void)
{
    int status = 1;
    const pid_t child = fork();
    if (child == 0) {
        const device_facts *facts;
        failure failure = {0};
        const u64 gpus = devices_of_kind(true);
        (void)discover_devices(&facts, &failure);
        _exit(!gpus || !facts[__builtin_ctzll(gpus)].is_nvidia);
    }
    return waitpid(child, &status, 0) == child && status == 0;
}

void find_routes(void)
{
    static const st5_gather gathers[] = {ST5_GATHER_CARRY, ST5_GATHER_BUFFER, ST5_GATHER_IMAGE};
    const bool is_nvidia = has_nvidia();
    routes[route_count++] = (route){"host", ST5_SHAPE_AUTO, ST5_GATHER_AUTO, false};
    routes[route_count++] = (route){"host", ST5_SHAPE_AUTO, ST5_GATHER_AUTO, true};
    for (size_t i = 0; i < COUNT_OF(gathers); i++) {
        if (!getenv("WITHOUT_CPU_ROUTES"))
            routes[route_count++] = (route){"cpu", ST5_SHAPE_CPU, gathers[i], false};
        routes[route_count++] = (route){"all", ST5_SHAPE_PORTABLE, gathers[i], false};
        if (is_nvidia)
            routes[route_count++] = (route){"gpu", ST5_SHAPE_NVIDIA, gathers[i], false};
        carry_route_count = i == 0 ? route_count : carry_route_count;
    }
}

st5_context *open_route(route route, size_t block_size)
{
    st5_context *context = st5_create();
    EXPECT_OK(context, st5_set_devices(context, route.devices));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SHAPE, route.shape));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_GATHER, route.gather));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_SIMD, !route.is_plain_c));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_BLOCK_SIZE, block_size));
    return context;
}

st5_context *open_host(size_t block_size)
{
    return open_route((route){.devices = "host"}, block_size);
}

st5_context *open_opencl(size_t block_size)
{
    return open_route((route){.devices = "all"}, block_size);
}

bytes encode(st5_context *context, st5_operation operation, bytes content)
{
    bytes room = new_bytes(st5_bound(context, content.size));
    EXPECT_OK(context, (operation == ST5_COMPRESS ? st5_compress : st5_transform)(
                           context, content.data, content.size, room.data, room.size, &room.size));
    const bytes archive = copy_bytes(room.data, room.size);
    free(room.data);
    return archive;
}

st5_status try_decode(st5_context *context, bytes archive, size_t capacity, bytes *content)
{
    *content = new_bytes(capacity);
    return st5_decompress(context, archive.data, archive.size, content->data, capacity,
                          &content->size);
}

void expect_decodes_to(st5_context *context, bytes archive, bytes content)
{
    bytes decoded;
    EXPECT_OK(context, try_decode(context, archive, content.size, &decoded));
    expect_equal(decoded, content);
}

size_t segment_position(bytes archive, u32 number)
{
    size_t position = FRAME_HEADER_BYTES;
    for (; number > 0; number--)
        position += SEGMENT_HEADER_BYTES + get_u32(archive.data + position + 32) +
                    get_u32(archive.data + position + 36);
    return position;
}

TCase *add_case(Suite *suite, const char *name)
{
    TCase *added = tcase_create(name);
    tcase_set_timeout(added, 600); /* only against a hang: PoCL may have to compile first */
    suite_add_tcase(suite, added);
    return added;
}
