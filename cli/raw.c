#include "raw.h"

#include "io.h"
#include "messages.h"
#include "settings.h"
#include "verify.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool refuse_size(const conversion *job, size_t size)
{
    if (size > ST5_MAX_BLOCK_SIZE)
        say(job->input.name, "--raw takes at most 512 MiB");
    else
        say(job->input.name, "--raw needs more than twice the input's size, past --memory");
    return false;
}

static bool read_block(const conversion *job, size_t limit, char **bytes, size_t *size)
{
    const struct stat *facts = &job->input.facts;
    const size_t stated = S_ISREG(facts->st_mode) ? (size_t)facts->st_size : 0;
    if (stated > limit)
        return refuse_size(job, stated);
    if (!read_whole(job->input.descriptor, stated, limit + 1, bytes, size))
        return say_errno(job->input.name, "read");
    return *size <= limit || refuse_size(job, *size);
}

static bool verify_block(const conversion *job, const char *in, const char *out, char *restored,
                         size_t size, size_t index)
{
    if (!check_status(job, st5_inverse_block(job->context, out, size, restored, size, index)))
        return false;
    return memcmp(in, restored, size) == 0 || refuse_mismatch(job->input.name);
}

static bool convert_block(const conversion *job, const char *in, char *out, size_t size)
{
    const options *options = job->options;
    size_t index = options->index;
    const bool ok =
        encodes(options)
            ? check_status(job, st5_transform_block(job->context, in, size, out, size, &index)) &&
                  (!options->verifies || verify_block(job, in, out, out + size, size, index))
            : check_status(job, st5_inverse_block(job->context, in, size, out, size, index));
    if (!ok ||
        !(write_fully(job->output.descriptor, out, size) || say_errno(job->output.name, "write")))
        return false;
    /* The output is useless without it, so it is printed even under -q, and must arrive. */
    return !encodes(options) || fprintf(stderr, "primary index: %zu\n", index) > 0;
}

bool convert_raw(const conversion *job)
{
    const options *options = job->options;
    const uint64_t memory = memory_limit(options);
    const size_t copies = options->verifies ? 3 : 2;
    const bool is_tight = memory && memory / copies <= ST5_MAX_BLOCK_SIZE;
    char *in = NULL;
    char *out = NULL;
    size_t size = 0;
    bool ok = read_block(job, is_tight ? (memory - 1) / copies : ST5_MAX_BLOCK_SIZE, &in, &size);
    if (ok) {
        limit_context(job->context, options, memory - copies * size);
        out = malloc((copies - 1) * size + 1);
        ok =
            out ? convert_block(job, in, out, size) : say_errno(job->input.name, "hold the output");
    }
    free(out);
    free(in);
    return ok;
}
