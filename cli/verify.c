#include "verify.h"

#include "io.h"
#include "messages.h"
#include "settings.h"
#include "stream.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define PIECE_BYTES MIB

typedef struct verifier {
    const conversion *job;
    st5_context *decoder;
    XXH3_state_t *content;
    XXH3_state_t *decoded;
} verifier;

bool refuse_mismatch(const char *name)
{
    return refuse(name, "verification failed: the output does not match the input");
}

static st5_context *create_decoder(const options *options, uint64_t memory)
{
    st5_context *decoder = st5_create();
    if (decoder) {
        (void)st5_set_devices(decoder, "host");
        (void)st5_set_option(decoder, ST5_OPTION_THREADS,
                             options->settings[ST5_OPTION_THREADS].value);
        limit_context(decoder, options, memory);
    }
    return decoder;
}

static bool check_decoder(const verifier *check, st5_status status)
{
    if (status != ST5_OK)
        say(check->job->input.name, "verification failed: %s", st5_error_detail(check->decoder));
    return status == ST5_OK;
}

static int hash_decoded(void *user, const void *bytes, size_t size)
{
    return XXH3_128bits_update(((verifier *)user)->decoded, bytes, size) != XXH_OK;
}

static bool see_content(void *user, const void *bytes, size_t size)
{
    (void)XXH3_128bits_update(((verifier *)user)->content, bytes, size);
    return true;
}

static bool see_archive(void *user, const void *bytes, size_t size)
{
    const verifier *check = user;
    return check_decoder(check, st5_stream_write(check->decoder, bytes, size));
}

/* `show` passes the content to see_content(), and the archive to see_archive(). */
static bool verify(const conversion *job, bool show(verifier *check))
{
    const options *options = job->options;
    const uint64_t half = memory_limit(options) - memory_limit(options) / 2;
    verifier check = {job, create_decoder(options, half), XXH3_createState(), XXH3_createState()};
    bool ok =
        (check.decoder && check.content && check.decoded) || say_errno(job->input.name, "verify");
    if (ok) {
        (void)XXH3_128bits_reset(check.content);
        (void)XXH3_128bits_reset(check.decoded);
        limit_context(job->context, options, half);
        ok = check_decoder(&check,
                           st5_stream_begin(check.decoder, ST5_DECOMPRESS, hash_decoded, &check)) &&
             show(&check) && check_decoder(&check, st5_stream_end(check.decoder)) &&
             (XXH128_isEqual(XXH3_128bits_digest(check.content),
                             XXH3_128bits_digest(check.decoded)) ||
              refuse_mismatch(job->input.name));
        limit_context(job->context, options, memory_limit(options));
    }
    st5_destroy(check.decoder);
    (void)XXH3_freeState(check.content);
    (void)XXH3_freeState(check.decoded);
    return ok;
}

static bool show_stream(verifier *check)
{
    return convert_as_stream(
        check->job,
        &(stream_plan){.see_input = see_content, .see_output = see_archive, .user = check});
}

bool encode_and_verify(const conversion *job)
{
    return verify(job, show_stream);
}

static bool show_file(verifier *check, int descriptor, const char *name, observer_fn *see)
{
    char *piece = malloc(PIECE_BYTES);
    bool ok = (piece && lseek(descriptor, 0, SEEK_SET) == 0) || say_errno(name, "verify");
    for (ssize_t got; ok && (got = read_fully(descriptor, piece, PIECE_BYTES)) != 0;)
        ok = got < 0 ? say_errno(name, "read") : see(check, piece, (size_t)got);
    free(piece);
    return ok;
}

static bool show_files(verifier *check)
{
    const conversion *job = check->job;
    const bool is_encoding = encodes(job->options);
    return show_file(check, job->input.descriptor, job->input.name,
                     is_encoding ? see_content : see_archive) &&
           show_file(check, job->output.descriptor, job->output.name,
                     is_encoding ? see_archive : see_content);
}

bool verify_files(const conversion *job)
{
    return verify(job, show_files);
}

/* The item as one that decodes: from its archive to its content. */
static st5_item as_decoding(const options *options, const st5_item *item)
{
    if (item->status != ST5_OK)
        return (st5_item){0};
    if (encodes(options))
        return (st5_item){.in = item->out, .size = item->written, .capacity = item->size};
    return (st5_item){.in = item->in, .size = item->size, .capacity = item->written};
}

static st5_status compare_item(const st5_item *check, const void *content)
{
    if (check->status == ST5_ERROR_MEMORY || check->status == ST5_ERROR_LIMIT)
        return check->status;
    const bool matches = check->status == ST5_OK && check->written == check->capacity &&
                         memcmp(check->out, content, check->written) == 0;
    return matches ? ST5_OK : ST5_ERROR_CORRUPT;
}

void verify_items(const options *options, uint64_t memory, st5_item *items, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += as_decoding(options, &items[i]).capacity;
    st5_context *decoder = create_decoder(options, memory);
    st5_item *checks = calloc(count + 1, sizeof *checks);
    char *restored = malloc(total + 1);
    const bool is_ready = decoder && checks && restored;
    for (size_t i = 0, used = 0; is_ready && i < count; used += checks[i++].capacity) {
        checks[i] = as_decoding(options, &items[i]);
        checks[i].out = restored + used;
        checks[i].status = ST5_ERROR_MEMORY;
    }
    if (is_ready)
        (void)st5_batch(decoder, ST5_DECOMPRESS, checks, count);
    for (size_t i = 0; i < count; i++)
        if (items[i].status == ST5_OK)
            items[i].status =
                is_ready ? compare_item(&checks[i], encodes(options) ? items[i].in : items[i].out)
                         : ST5_ERROR_MEMORY;
    free(restored);
    free(checks);
    st5_destroy(decoder);
}
