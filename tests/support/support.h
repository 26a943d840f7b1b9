/* What the suites share. Check runs each test in a child, and its parent never calls OpenCL. */
#ifndef ST5_TESTS_SUPPORT_H
#define ST5_TESTS_SUPPORT_H

#include "backend/opencl/discovery.h"
#include "oracles/oracles.h"
#include "os/thread.h"
#include "schedule/context.h"

#include <check.h>
#include <stdlib.h>

#define EXPECT_STATUS(context, call, expected)                                                     \
    expect_status(context, call, expected, #call, __FILE__, __LINE__)
#define EXPECT_OK(context, call) EXPECT_STATUS(context, call, ST5_OK)
void expect_status(const st5_context *context, st5_status status, st5_status expected,
                   const char *call, const char *file, int line);

/* Allocated to its exact size, so that ASan sees any overrun. */
typedef struct bytes {
    u8 *data;
    size_t size;
} bytes;

bytes new_bytes(size_t size);
bytes copy_bytes(const void *data, size_t size);
void append_bytes(bytes *to, const void *data, size_t size);
/* An st5_output_fn that appends to a `bytes`. */
int collect(void *user, const void *data, size_t size);
bytes read_file(const char *path);
bool are_equal(bytes a, bytes b);
/* Frees `made`. */
void expect_equal(bytes made, bytes expected);

typedef enum pattern {
    ZEROS,
    ONES,
    PERIOD_2,
    PERIOD_3,
    PERIOD_4,
    PERIOD_5,
    PERIOD_6,
    TWO_SYMBOLS,
    NOISE,
    RUNS,
    PROSE, /* words, with long repeats */
    PATTERN_COUNT
} pattern;

/* The same bytes for the same arguments. */
bytes make_data(pattern pattern, size_t size);

/* A way to run the kernels. */
typedef struct route {
    const char *devices;
    st5_shape shape;
    st5_gather gather;
    bool is_plain_c;
} route;

/* Fills the table below, with the NVIDIA shape only where it can run. Call before any test. */
void find_routes(void);
extern route routes[];
extern int route_count;
extern int carry_route_count; /* these come first: all the ways to code and to decode */

st5_context *open_route(route route, size_t block_size);
st5_context *open_host(size_t block_size);
/* The GPU if there is one, else PoCL. */
st5_context *open_opencl(size_t block_size);

bytes encode(st5_context *context, st5_operation operation, bytes content);
st5_status try_decode(st5_context *context, bytes archive, size_t capacity, bytes *content);
void expect_decodes_to(st5_context *context, bytes archive, bytes content);
/* Where segment `number` of the first frame starts, or its index after the last. */
size_t segment_position(bytes archive, u32 number);

TCase *add_case(Suite *suite, const char *name);

/* Each test_NAME.c defines NAME_suite(), and the build lists them. */
#define SUITE(name) Suite *name##_suite(void);
#include "suites.inc"
#undef SUITE

#endif
