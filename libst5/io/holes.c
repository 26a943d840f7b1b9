#include "io/holes.h"

/* What a file system may allocate beyond the data, to keep track of it. */
#define TRACKING_BYTES (8 * KIB)
#define TRACKING_BYTES_PER_HOLE 64U

typedef struct hole {
    u64 start;
    u64 end;
} hole;

static bool note_hole(void *user, u64 start, u64 end)
{
    holes *holes = user;
    holes->explained += TRACKING_BYTES_PER_HOLE - (end - start);
    if (end - start < holes->least)
        return true;
    holes->bytes += end - end % holes->least - round_up(start, holes->least);
    return append_item(&holes->ranges, &(hole){start, end}, sizeof(hole), &(failure){0});
}

/* OpenZFS has reported holes where data was still on its way to the disk. Such a file takes more
 * storage than its other parts explain. */
void find_holes(holes *holes, int descriptor, const descriptor_facts *file, u64 least)
{
    *holes = (struct holes){.least = least, .explained = file->size + TRACKING_BYTES};
    if (file->is_regular && file->allocated + least <= holes->explained &&
        list_holes(descriptor, file->size, note_hole, holes) && file->allocated <= holes->explained)
        return;
    free_list(&holes->ranges);
    holes->bytes = 0;
}

bool is_in_hole(holes *holes, u64 position, u64 size)
{
    const hole *ranges = holes->ranges.room.bytes;
    while (holes->next < holes->ranges.count && ranges[holes->next].end < position + size)
        holes->next++;
    return holes->next < holes->ranges.count && ranges[holes->next].start <= position;
}
