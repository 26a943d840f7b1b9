#include "cli/convert/compare.h"

#include "os/descriptor.h"

#include <string.h>

#define BUFFER_BYTES ((size_t)64 << 10)

bool restores_to(st5_context *context, int archive, int content, bool may_be_longer)
{
    char in[BUFFER_BYTES];
    char restored[BUFFER_BYTES];
    char expected[BUFFER_BYTES];
    uint64_t read = 0;
    uint64_t compared = 0;
    int64_t got = 1;
    st5_buffers buffers = {.state = ST5_NEEDS_INPUT};
    bool ok = st5_stream_begin(context, ST5_DECOMPRESS, NULL, NULL) == ST5_OK;
    while (ok && buffers.state != ST5_ENDED) {
        if (buffers.state == ST5_NEEDS_INPUT) {
            got = read_descriptor_at(archive, in, sizeof in, read);
            buffers = (st5_buffers){.in = in, .in_size = got > 0 ? (size_t)got : 0};
            read += buffers.in_size;
        }
        buffers.out = restored;
        buffers.out_size = sizeof restored;
        ok = got >= 0 && st5_stream_code(context, &buffers, got ? ST5_RUN : ST5_FINISH) == ST5_OK;
        const size_t size = sizeof restored - buffers.out_size;
        ok = ok && read_descriptor_at(content, expected, size, compared) == (int64_t)size &&
             memcmp(restored, expected, size) == 0;
        compared += size;
    }
    st5_stream_abort(context);
    return ok && (may_be_longer || read_descriptor_at(content, expected, 1, compared) == 0);
}
