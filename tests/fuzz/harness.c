#include "harness.h"

#include <limits.h>
#include <stdio.h>

st5_context *context;
u8 output[OUTPUT_BYTES];

/* Reads both ends, so that ASan checks the range. */
static XXH64_hash_t touch(const void *bytes, size_t size)
{
    if (size > 0) {
        (void)((const volatile u8 *)bytes)[0];
        (void)((const volatile u8 *)bytes)[size - 1];
    }
    return 0;
}

XXH64_hash_t XXH3_64bits(const void *data, size_t len)
{
    return touch(data, len);
}

XXH64_hash_t XXH3_64bits_withSeed(const void *data, size_t len, XXH64_hash_t seed)
{
    return touch(data, len) & seed;
}

unsigned XXH_versionNumber(void)
{
    return XXH_VERSION_NUMBER;
}

XXH3_state_t *XXH3_createState(void)
{
    return (XXH3_state_t *)output;
}

XXH_errorcode XXH3_freeState(XXH3_state_t *statePtr)
{
    return (XXH_errorcode)touch(statePtr, 0);
}

XXH_errorcode XXH3_64bits_reset(XXH3_state_t *statePtr)
{
    return (XXH_errorcode)touch(statePtr, 0);
}

XXH_errorcode XXH3_64bits_update(XXH3_state_t *statePtr, const void *input, size_t length)
{
    return (XXH_errorcode)(touch(statePtr, 0) | touch(input, length));
}

XXH64_hash_t XXH3_64bits_digest(const XXH3_state_t *statePtr)
{
    return touch(statePtr, 0);
}

static void write_seed(const char *folder, const u8 *text, size_t size, bool compresses)
{
    static u32 count;
    size_t written = 0;
    u8 *seed = output;
    char path[PATH_MAX];
    if ((compresses ? st5_compress : st5_transform)(context, text, size, seed, OUTPUT_BYTES,
                                                    &written) != ST5_OK)
        return;
    written = seed_from(&seed, written);
    (void)snprintf(path, sizeof path, "%s/seed-%u", folder, count++);
    FILE *file = fopen(path, "wbe");
    if (!file || fwrite(seed, 1, written, file) != written || fclose(file) != 0)
        abort();
}

/* Some of these contradict each other, and give no seed. */
static void write_seeds(const char *folder, const u8 *text, size_t size)
{
    for (u32 format = 1; format <= LATEST_FORMAT; format++) {
        context->settings = (settings){.level = 1, .block_size = 1, .format = format};
        write_seed(folder, text, min_u64(size, 600), size > 600);
        context->settings.block_size = 5000;
        for (u32 filter = 0; filter < 16; filter++) {
            context->settings.coder = filter % 3;
            context->settings.level = 1 + filter % 2 * 8;
            if (st5_set_option(context, ST5_OPTION_FILTER, filter) == ST5_OK)
                write_seed(folder, text, size, true);
        }
    }
    context->settings = (settings){.level = ST5_DEFAULT_LEVEL};
}

/* A grid in coarse steps, smooth in some rows and rough in others. */
static void write_array_seeds(const char *folder)
{
    static u8 grid[9001];
    for (u32 i = 0; (i + 1) * sizeof(u32) <= sizeof grid; i++)
        put_u32(grid + i * sizeof(u32),
                0x3F000000U + (i % 50 * 7 + (i * 0x9E3779B1U >> (31 - i / 100 % 2 * 6))) * 1000);
    for (u32 filter = ST5_FILTER_ITEM_PLANES; filter <= ST5_FILTER_RANKS; filter++) {
        for (u32 size = 1; size <= 8; size++) {
            context->settings = (settings){.level = 1,
                                           .coder = ST5_CODER_ORDER0,
                                           .filter = filter,
                                           .item_size = size,
                                           .row_items = size % 2 * 50};
            write_seed(folder, grid, sizeof grid, true);
        }
    }
}

/* A slice of zeros, and then a short one of noise. */
static void write_parts_seed(const char *folder)
{
    static u8 mixed[SLICE_BYTES + 1100];
    for (u32 i = SLICE_BYTES, state = 1; i < sizeof mixed; i++)
        mixed[i] = (u8)((state = state * 1664525 + 1013904223) >> 24);
    context->settings = (settings){.level = 1};
    write_seed(folder, mixed, sizeof mixed, true);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    context = st5_create();
    if (st5_set_devices(context, "host") != ST5_OK ||
        st5_set_option(context, ST5_OPTION_THREADS, 1) != ST5_OK ||
        st5_set_option(context, ST5_OPTION_MEMORY, 32 * MIB) != ST5_OK)
        abort();
    /* Few symbols, then repeats of them, then a run. */
    static u8 text[12000];
    u32 state = 1;
    for (u32 i = 0; i < sizeof text - 2000; i++) {
        state = state * 1664525 + 1013904223;
        text[i] =
            i % 1500 > 1200 ? text[i - 700] : (u8)(state >> 30 ? 'a' + (state >> 9) % 3 : ' ');
    }
    static char table[4000];
    for (int used = 0, row = 0; used < (int)sizeof table - 40; row++)
        used += sprintf(table + used, "%d,0%d,%s\n", 1000 + 3 * row, row * row % 97,
                        row % 3 ? "ab" : "");
    const char *folder = getenv("SEED_FOLDER");
    for (size_t size = 300; folder && size <= sizeof text; size += size < 1000 ? 2700 : 9000)
        write_seeds(folder, text, size);
    if (folder) {
        write_array_seeds(folder);
        write_parts_seed(folder);
        write_seeds(folder, (const u8 *)table, sizeof table);
    }
    return 0;
}
