/* The benchmark. Every case checks its result before it prints a row. docs/performance.md
 * explains the groups and the columns. */
#ifndef ST5_BENCH_H
#define ST5_BENCH_H

#include "backend/opencl/discovery.h"
#include "os/thread.h"
#include "schedule/pipeline.h"

#define DEFAULT_BLOCK (4 * MIB)

/* Bytes in memory that a child process can also open, as /dev/fd/N. */
typedef struct blob {
    u8 *bytes;
    size_t size;
    int descriptor;
} blob;

typedef struct row {
    char name[64];
    u64 bytes;
    double seconds;
    char device[128];
    u64 archive_bytes; /* these two are 0 where they do not apply */
    u64 memory_bytes;
} row;

/* support.c */

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
void expect_ok(const st5_context *context, st5_status status);
void expect_same(const char *what, const void *a, size_t a_size, const void *b, size_t b_size);

/* A variable's value, or NULL after a line that says what is skipped for lack of it. */
const char *peer_path(const char *variable);
void *peer_function(const char *variable, const char *name);

bool has_gpu(void);
/* Whether the group must be skipped, which it then says. */
bool needs_gpu(const char *group);
/* A GiB with a GPU and an eighth of one without, or SIZE MiB. */
size_t base_size(void);
u32 cpu_count(void);
const char *device_name(const char *devices);
const char *machine_name(void);
st5_context *new_context(const char *devices);

blob new_blob(void);
/* Maps what has been written to the descriptor. */
void map_blob(blob *blob);
void free_blob(blob *blob);
blob repeat_bytes(const u8 *bytes, size_t length, size_t size);
/* FILE, cut or repeated to `size` bytes; the whole of it if that is 0. */
blob load_input(size_t size);
/* Ordinary memory whose pages are already present. */
u8 *new_buffer(size_t size);

row new_row(const char *devices, u64 bytes, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Takes the time since `start`, if the row has none or a longer one. */
void keep_best(row *row, double start);
/* A baseline that is NULL, or was skipped, leaves the ratio out. */
void print_row(const row *row, const struct row *baseline);

typedef st5_status frame_call(st5_context *context, const void *in, size_t size, void *out,
                              size_t capacity, size_t *written);
/* The best time of four, of which the first starts the device. */
double time_call(st5_context *context, frame_call *call, const void *in, size_t size, void *out,
                 size_t capacity, size_t *written);
blob encode_blob(st5_context *context, st5_operation operation, const blob *input);
/* What "host" makes of the input is what every other route must match. */
blob make_archive(const char *devices, st5_operation operation, u32 level, const blob *input);

/* process.c */

/* Runs a command, in which IN and OUT stand for the blobs; without OUT, stdout is the output. One
 * that starts with "bash " is a pipeline on stdin. Returns false, and says so, if the program is
 * missing. */
bool time_command(row *row, const blob *in, blob *out, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
int measure_child(char **words);

/* libbsc.c. A row has no time if libbsc was skipped. */

enum { BSC_FAST_MODE = 1, BSC_THREADS = 2, BSC_CUDA = 8, BSC_E0_CODER = 3 };
row best_of_libbsc(const char *devices, const blob *input, const size_t block_sizes[3],
                   int features, u32 threads);
row time_libbsc_decoder(const blob *input);

/* device_calls.c */

/* A context on a queue of the first GPU. */
st5_context *attach_gpu(void);
/* A new buffer, with `bytes` in it unless that is NULL. */
st5_cl_span new_span(const st5_context *context, const void *bytes, size_t size);
void expect_on_device(const st5_context *context, const char *what, st5_cl_span span,
                      const blob *expected);
/* The archives are the transform, the default level, and level 7. */
void time_device_calls(const blob *input, const blob archives[3], const row *cub);

/* library.c and resident.c */

extern pipeline_tuning swept_tuning;
row time_cub(const blob *input);

/* stages.c */

/* What the match stage leaves of the input. */
blob find_literals(const blob *input, u32 level);
void time_entropy_decoding(void);

/* The groups */

void bench_kernels(void);
void bench_tuning(void);
void bench_stages(void);
void bench_library(void);
void bench_decoding(void);
void bench_pocl(void);
void bench_workers(void);
void bench_bwt(void);
void bench_hard(void);
void bench_batches(void);
void bench_earlier(void);
void bench_full(void);
void bench_full_host(void);
void bench_pipes(void);
void bench_reader(void);
void bench_cancel(void);
void bench_tree(void);
void bench_sparse(void);
void bench_cpu(void);
void bench_host(void);
void bench_process(void);
void bench_routes(void);
void bench_levels(void);
void bench_peers(void);
void bench_sizes(void);
void bench_start(void);
void bench_scale(void);

#endif
