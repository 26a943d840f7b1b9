/* Moves bytes to and from an engine's buffers by the fewest copies. Where staging is needed, two
 * parts take turns: the lane works on one, in cache, while the other travels. */
#ifndef ST5_SCHEDULE_TRANSFER_H
#define ST5_SCHEDULE_TRANSFER_H

#include "io/source.h"
#include "schedule/engine.h"

typedef struct buffer_place {
    enum buffer_name buffer;
    size_t offset;
} buffer_place;

/* Also hashes the input, unless `hash` is NULL. The device's failure is left in the queue. */
bool upload(engine *engine, const source *source, piece input, buffer_place to, u64 *hash,
            failure *failure);

typedef struct download {
    queue *queue;
    buffer_place from;
    size_t size;
    size_t part_size;
    u8 *staging; /* NULL on the host, where the one part is the buffer itself */
    piece part;
} download;

download begin_download(engine *engine, buffer_place from, size_t size);
/* Moves `part` on. Returns false at the end, or if the queue has failed. */
bool next_part(download *download);

#endif
