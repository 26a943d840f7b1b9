/* --verify: every byte written also goes to a second context, which decodes it on the host, apart
 * from whatever device encoded it. That works for pipes as for files. */
#include "convert.h"
#include "messages.h"

#include <stdlib.h>
#include <xxhash.h>

#define PIECE_BYTES ((size_t)1 << 20)

typedef struct verifier {
    const conversion *job;
    st5_context *decoder;
    st5_status decoder_status;
    XXH3_state_t *read;
    XXH3_state_t *decoded;
    char *piece;
} verifier;

static int hash_decoded(void *user, const void *bytes, size_t size)
{
    return XXH3_128bits_update(((verifier *)user)->decoded, bytes, size) != XXH_OK;
}

static int write_and_decode(void *user, const void *bytes, size_t size)
{
    verifier *check = user;
    if (!write_fully(check->job->output.descriptor, bytes, size))
        return 1;
    check->decoder_status = st5_stream_write(check->decoder, bytes, size);
    return check->decoder_status != ST5_OK;
}

static bool check_decoder(const verifier *check)
{
    if (check->decoder_status != ST5_OK)
        say(check->job->input.name, "verification failed: %s", st5_error_detail(check->decoder));
    return check->decoder_status == ST5_OK;
}

static bool feed(verifier *check)
{
    const conversion *job = check->job;
    ssize_t got;
    do {
        got = read_fully(job->input.descriptor, check->piece, PIECE_BYTES);
        if (got < 0)
            return say_errno(job->input.name, "read");
        (void)XXH3_128bits_update(check->read, check->piece, (size_t)got);
    } while (st5_stream_write(job->context, check->piece, (size_t)got) == ST5_OK &&
             (size_t)got == PIECE_BYTES);
    const st5_status status = st5_stream_end(job->context);
    return check_decoder(check) && check_status(job, status);
}

static bool run_streams(verifier *check)
{
    const conversion *job = check->job;
    const options *options = job->options;
    const uint64_t half = options->memory - options->memory / 2;
    (void)XXH3_128bits_reset(check->read);
    (void)XXH3_128bits_reset(check->decoded);
    (void)st5_set_option(job->context, ST5_OPTION_MEMORY, half);
    (void)st5_set_option(check->decoder, ST5_OPTION_MEMORY, half);
    (void)st5_set_option(check->decoder, ST5_OPTION_THREADS, options->threads);
    (void)st5_set_devices(check->decoder, "host");
    check->decoder_status = st5_stream_begin(check->decoder, ST5_DECOMPRESS, hash_decoded, check);
    const st5_operation operation =
        options->command == COMMAND_COMPRESS ? ST5_COMPRESS : ST5_TRANSFORM;
    if (!check_decoder(check) ||
        !check_status(job, st5_stream_begin(job->context, operation, write_and_decode, check)) ||
        !feed(check))
        return false;
    check->decoder_status = st5_stream_end(check->decoder);
    if (!check_decoder(check))
        return false;
    return check_restored(
        job, XXH128_isEqual(XXH3_128bits_digest(check->read), XXH3_128bits_digest(check->decoded)));
}

bool encode_and_verify(const conversion *job)
{
    verifier check = {.job = job,
                      .decoder = st5_create(),
                      .read = XXH3_createState(),
                      .decoded = XXH3_createState(),
                      .piece = malloc(PIECE_BYTES)};
    const bool ok = check.decoder && check.read && check.decoded && check.piece
                        ? run_streams(&check)
                        : say_errno(job->input.name, "verify");
    st5_stream_abort(job->context);
    st5_destroy(check.decoder);
    (void)XXH3_freeState(check.read);
    (void)XXH3_freeState(check.decoded);
    free(check.piece);
    return ok;
}
