/* The benchmark. A group sets up races; in a race, contenders take turns at a round trip of the
 * same input, each in a process of its own. docs/benchmark.md explains the groups. */
#ifndef ST5_BENCH_H
#define ST5_BENCH_H

#include "base/numbers.h"
#include "peers/peer.h"
#include "st5.h"

#include <stdio.h>

#define MAX_WORDS 40U
#define MAX_CONTENDERS 32U
#define LONGEST_SEGMENT (64 * MIB) /* of any level */
#define INPUT_FILE "../input"      /* from a contender's own folder */

/* A file, as the contenders find it in INPUT_FILE. */
typedef struct input {
    char name[64];
    size_t size;
    size_t period;    /* below the size if the file is repeated */
    size_t item_size; /* 0 unless the name says that it is an array */
    size_t row_items; /* likewise */
    bool is_float;
} input;

typedef struct measurement {
    double seconds; /* 0 where there is no such direction */
    double cpu_seconds;
    u64 peak_bytes;
    u64 archive_bytes;
} measurement;

typedef struct contender contender;

/* Each runs in the contender's process, and dies on failure. close() checks the result. */
typedef struct method {
    void (*open)(const contender *contender, const input *input);
    measurement (*run)(direction direction);
    void (*close)(void);
} method;

extern const method by_calls, by_commands, by_plugin;

typedef struct setting {
    st5_option option;
    u64 value;
} setting;

/* Lines for bash, which find these in the environment: ST5, a build folder; FLAGS; and IN, ARCHIVE
 * and OUT, three file names. Only `run` is timed. Any may be NULL. */
typedef struct script {
    const char *set_up;
    const char *before[DIRECTIONS];
    const char *run[DIRECTIONS];
    const char *check;
} script;

extern const script st5_on_files, xz_on_files, zstd_on_files, bzip3_on_files, bsc_on_host,
    bsc_on_gpu, cp_on_files, st5_on_pipes, cat_on_pipes, st5_on_tree, zstd_on_tree, st5_removing;

struct contender {
    char name[48];
    const method *method;
    const char *release; /* the build folder of another st5, or NULL */

    const script *script; /* these two for commands */
    char flags[DIRECTIONS][160];

    const char *plugin; /* these three for a peer's library */
    const char *variant;
    st5_order order; /* of one that only transforms */

    u32 level; /* this group for calls; 0 is the default level */
    enum { IN_MEMORY, IN_PINNED, IN_CL_MEM, IN_CUDA } place;
    enum { PLAIN, READER, CANCELLED, FIRST_CALL, KERNELS } manner;
    const char *devices;
    char tuning[48];
    setting settings[8];
    size_t batch_item_bytes; /* 0 for a single call */
    bool is_model;           /* the items are a transformer's tensors, of about that size */
    bool only_transforms;
    bool skips_restoring; /* but for the check */

    bool is_untested; /* st5 treats the driver so */
    bool is_peer;     /* the others are compared with it */
};

typedef struct race {
    char title[64];
    u32 turns;
    size_t size;        /* to which files are cut or repeated; 0 takes them whole */
    bool has_all_files; /* else the first */
    bool has_holes;     /* the input is all hole, but for a few MiB of the file */
    bool counts_cpu_time;
    u32 count;
    contender contenders[MAX_CONTENDERS];
} race;

/* support.c */

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Ends a contender's process, with a line that says what it lacks. */
_Noreturn void skip(const contender *contender, const char *missing);
#define SKIPPED 77 /* that process's status */
#define PRINT_TO(array, ...) ((void)snprintf(array, sizeof(array), __VA_ARGS__))

typedef struct words {
    u32 count;
    char at[MAX_WORDS][256];
} words;

words split_words(const char *text);
/* An environment variable. An empty one counts as unset. */
const char *text_in(const char *variable, const char *otherwise);
words words_in(const char *variable, const char *otherwise);

/* Where this program, its plugins and this release's commands are. */
const char *build_folder(void);
/* NULL if there is none. */
const char *gpu_name(void);
const char *cpu_name(void);
u32 cpu_count(void);

/* Ordinary memory whose pages are already present. */
u8 *new_buffer(size_t size);
/* INPUT_FILE, in such memory. */
u8 *load_input(const input *input);
void expect_same(const u8 *made, const u8 *expected, size_t size);
/* The process's memory, now and at its most since start_measuring(). */
u64 resident_bytes(void);
measurement start_measuring(void);
measurement stop_measuring(measurement start);

/* cuda_memory.c */

/* False if there is no driver. */
bool start_cuda(void);
u8 *new_tensor(size_t size);
void free_tensor(u8 *bytes);
/* Either may be on the host. */
void copy_tensor(u8 *to, const u8 *from, size_t size);

/* inputs.c */

/* Writes the race's input into the folder. */
input make_input(const race *race, const char *path, const char *folder);

/* race.c */

void run_race(const race *race);
bool has_any_failed(void);

/* report.c */

typedef struct result {
    bool is_valid;
    measurement best[DIRECTIONS];
} result;

void print_heading(const race *race);
void print_results(const race *race, const input *input, const result *results);
/* Of the ratios that have been printed since the heading. */
void print_means(const race *race);

/* tuning.c, which alone looks inside the library */

void apply_tuning(st5_context *context, const char *tuning);
/* Makes one worker take `size` bytes at once, and await and time each launch. */
void start_kernel_timer(st5_context *context, size_t size);
/* Of the launches since the last call, without those that only copy or hash. */
double take_kernel_seconds(direction direction);
void print_kernel_times(const char *name);

/* groups.c */

/* Returns false if there is no such group. */
bool run_group(const char *name);

#endif
