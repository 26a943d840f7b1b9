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

static void write_seed(const char *folder, const u8 *text, size_t size, u32 block_size,
                       bool compresses, u32 format)
{
    size_t written = 0;
    u8 *seed = output;
    char path[PATH_MAX];
    if (st5_set_option(context, ST5_OPTION_BLOCK_SIZE, block_size) != ST5_OK ||
        st5_set_option(context, ST5_OPTION_FORMAT, format) != ST5_OK ||
        (compresses ? st5_compress : st5_transform)(context, text, size, seed, OUTPUT_BYTES,
                                                    &written) != ST5_OK)
        abort();
    written = seed_from(&seed, written);
    (void)snprintf(path, sizeof path, "%s/seed-%zu-%u-%d-%u", folder, size, block_size, compresses,
                   format);
    FILE *file = fopen(path, "wbe");
    if (!file || fwrite(seed, 1, written, file) != written || fclose(file) != 0)
        abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    context = st5_create();
    if (st5_set_devices(context, "host") != ST5_OK ||
        st5_set_option(context, ST5_OPTION_THREADS, 1) != ST5_OK ||
        st5_set_option(context, ST5_OPTION_MEMORY, 8 * MIB) != ST5_OK)
        abort();
    /* Few symbols, then repeats of them, then a run. */
    static u8 text[12000];
    u32 state = 1;
    for (u32 i = 0; i < sizeof text - 2000; i++) {
        state = state * 1664525 + 1013904223;
        text[i] =
            i % 1500 > 1200 ? text[i - 700] : (u8)(state >> 30 ? 'a' + (state >> 9) % 3 : ' ');
    }
    const char *folder = getenv("SEED_FOLDER");
    for (size_t size = 300; folder && size <= sizeof text; size += size < 1000 ? 2700 : 9000) {
        for (u32 format = 1; format <= 2; format++) {
            write_seed(folder, text, size, 5000, true, format);
            write_seed(folder, text, min_u64(size, 600), 1, size > 600, format);
        }
    }
    return 0;
}
