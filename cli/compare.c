#include "compare.h"

#include "io.h"

#include <string.h>
#include <unistd.h>

#define PIECE_BYTES ((size_t)64 << 10)

static int differs(void *user, const void *bytes, size_t size)
{
    char piece[PIECE_BYTES];
    for (size_t done = 0; done < size; done += sizeof piece) {
        const size_t wanted = size - done < sizeof piece ? size - done : sizeof piece;
        if (read_fully(*(const int *)user, piece, wanted) != (ssize_t)wanted ||
            memcmp(piece, (const char *)bytes + done, wanted) != 0)
            return 1;
    }
    return 0;
}

bool restores_to(st5_context *context, int archive, int content, bool may_be_longer)
{
    char piece[PIECE_BYTES];
    bool ok = lseek(archive, 0, SEEK_SET) == 0 && lseek(content, 0, SEEK_SET) == 0 &&
              st5_stream_begin(context, ST5_DECOMPRESS, differs, &content) == ST5_OK;
    for (ssize_t got; ok && (got = read_some(archive, piece, sizeof piece)) != 0;)
        ok = got > 0 && st5_stream_write(context, piece, (size_t)got) == ST5_OK;
    ok = ok && st5_stream_end(context) == ST5_OK;
    st5_stream_abort(context);
    return ok && (may_be_longer || read_some(content, piece, 1) == 0);
}
