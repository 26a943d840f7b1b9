#include "cli/convert/convert.h"
#include "cli/files/io.h"
#include "cli/report/messages.h"

#include <stdio.h>
#include <stdlib.h>

static bool read_block(const job *job, size_t limit, char **bytes, size_t *size)
{
    const uint64_t stated = job->input.facts.kind == KIND_REGULAR ? job->input.facts.size : 0;
    if (stated <= limit &&
        !read_whole(job->input.descriptor, (size_t)stated, limit + 1, bytes, size))
        return say_errno(job->input.name, "read");
    if (stated > ST5_MAX_BLOCK_SIZE || *size > ST5_MAX_BLOCK_SIZE)
        return refuse(job->input.name, "--raw takes at most 512 MiB");
    return (stated <= limit && *size <= limit) ||
           refuse(job->input.name, "--raw needs more than twice the input's size, past --memory");
}

static bool convert_block(const job *job, const char *in, char *out, size_t size)
{
    size_t index = job->options->index.value;
    if (!check_status(job, encodes(job->options)
                               ? st5_transform_block(job->context, in, size, out, size, &index)
                               : st5_inverse_block(job->context, in, size, out, size, index)))
        return false;
    if (!write_fully(job->output.descriptor, out, size))
        return say_errno(job->output.name, "write");
    /* The output is useless without it, so it is printed even under -q, and must arrive. */
    return !encodes(job->options) ||
           (fprintf(stderr, "primary index: %zu\n", index) > 0 && fflush(stderr) == 0);
}

bool convert_raw(const job *job)
{
    const uint64_t memory = memory_limit(job->options);
    const bool is_tight = memory && memory / 2 <= ST5_MAX_BLOCK_SIZE;
    char *in = NULL;
    char *out = NULL;
    size_t size = 0;
    bool ok = read_block(job, is_tight ? (memory - 1) / 2 : ST5_MAX_BLOCK_SIZE, &in, &size);
    if (ok) {
        /* The library gets what the input and the output leave. */
        (void)st5_set_option(job->context, ST5_OPTION_MEMORY, memory ? memory - 2 * size : 0);
        out = malloc(size + 1);
        ok =
            out ? convert_block(job, in, out, size) : say_errno(job->input.name, "hold the output");
    }
    free(out);
    free(in);
    return ok;
}
