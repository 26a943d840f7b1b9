#include "pass_through.h"

#include "io.h"
#include "messages.h"
#include "stream.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PIECE_BYTES MIB

/* `piece` holds the first `got` bytes. */
static bool copy_plain(const conversion *job, char *piece, ssize_t got)
{
    const setting *limit = &job->options->settings[ST5_OPTION_MAX_OUTPUT];
    for (uint64_t total = 0; got > 0; got = read_some(job->input.descriptor, piece, PIECE_BYTES)) {
        total += (uint64_t)got;
        if (limit->is_set && total > limit->value)
            return refuse(job->input.name, "is larger than --max-output");
        if (!write_fully(job->output.descriptor, piece, (size_t)got))
            return say_errno(job->output.name, "write");
    }
    return got == 0 || say_errno(job->input.name, "read");
}

static bool restore_after_tag(const conversion *job)
{
    const int in = job->input.descriptor;
    if (S_ISREG(job->input.facts.st_mode) && lseek(in, -ARCHIVE_TAG_BYTES, SEEK_CUR) >= 0)
        return check_status(job, st5_decompress_fd(job->context, in, job->output.descriptor));
    return convert_as_stream(job,
                             &(stream_plan){.head = ARCHIVE_TAG, .head_size = ARCHIVE_TAG_BYTES});
}

bool restore_or_copy(const conversion *job)
{
    char *piece = malloc(PIECE_BYTES);
    if (!piece)
        return say_errno(job->input.name, "read");
    const ssize_t got = read_fully(job->input.descriptor, piece, ARCHIVE_TAG_BYTES);
    const bool is_archive =
        got == ARCHIVE_TAG_BYTES && memcmp(piece, ARCHIVE_TAG, ARCHIVE_TAG_BYTES) == 0;
    const bool ok = is_archive ? restore_after_tag(job) : copy_plain(job, piece, got);
    free(piece);
    return ok;
}
