/* The inverse on a CPU: each thread takes whole blocks and restores them in place.
 *
 * A bit set marks the rows where the context changes. A stable scatter by the output byte turns
 * the marks of order k into those of order k + 1. Between one event (a mark, or the head of a
 * run) and the next, all rows go the same way, so only events are visited. */
#include "st/pairs_cpu.h"

typedef struct inverse_tables {
    GLOBAL u64 *heads;
    GLOBAL u64 *marks[2];
    GLOBAL u32 *rows;       /* the context that each row leads to */
    GLOBAL u8 *first_bytes; /* of each 256 contexts */
} inverse_tables;

INLINE inverse_tables carve_tables(GLOBAL u64 *scratch, u32 size)
{
    const u32 words = divide_up(size, 64);
    inverse_tables tables;
    tables.heads = scratch;
    tables.marks[0] = tables.heads + words;
    tables.marks[1] = tables.marks[0] + words;
    tables.rows = (GLOBAL u32 *)(tables.marks[1] + words);
    tables.first_bytes = (GLOBAL u8 *)(tables.rows + size + ROW_FILL);
    return tables;
}

/* Zeros stand for what lies past `size`, where another thread may be writing. */
INLINE u64 load_within(const GLOBAL u8 *bytes, u32 offset, u32 size)
{
    if (offset + 8 <= size)
        return load_u64(bytes, offset);
    u64 word = 0;
    for (u32 at = size; at > offset; at--)
        word = word << 8 | bytes[at - 1];
    return word;
}

/* Marks the head of each run, and sets `starts` to each byte's first row. */
INLINE void find_runs(const GLOBAL u8 *restrict column, u32 size, GLOBAL u64 *restrict heads,
                      u32 *restrict starts)
{
    u32 counts[256] = {0};
    u32 head = 0;
    u64 before = (u8)~column[0];
    for (u32 first = 0; first < size; first += 64) {
        u64 bits = 0;
        UNROLL
        for (u32 k = 0; k < 64; k += 8) {
            const u64 bytes = load_within(column, first + k, size);
            bits |= (u64)low_bits_of_bytes(nonzero_bytes(bytes ^ (bytes << 8 | before)) >> 7) << k;
            before = bytes >> 56;
        }
        if (size - first < 64)
            bits &= ((u64)1 << (size - first)) - 1;
        heads[first / 64] = bits;
        for (; bits; bits &= bits - 1) {
            const u32 row = first + trailing_zeros(bits);
            counts[column[head]] += row - head;
            head = row;
        }
    }
    counts[column[head]] += size - head;
    starts[0] = 0;
    for (u32 byte = 0; byte < 256; byte++)
        starts[byte + 1] = starts[byte] + counts[byte];
}

INLINE void clear_marks(GLOBAL u64 *marks, u32 size)
{
    for (u32 word = 0; word < divide_up(size, 64); word++)
        marks[word] = 0;
}

typedef struct byte_bucket {
    u32 next;    /* row */
    u32 group;   /* the last one that held this byte */
    u32 context; /* that group's */
    u32 padding;
} byte_bucket;

/* Fills `refined`, or if `only_counts`, just counts each byte's new marks as its `context`. */
INLINE void refine_marks(const GLOBAL u8 *restrict column, u32 size, const u32 *restrict starts,
                         const GLOBAL u64 *restrict heads, const GLOBAL u64 *restrict marks,
                         GLOBAL u64 *restrict refined, bool only_counts, byte_bucket *buckets)
{
    for (u32 byte = 0; byte < 256; byte++) {
        const byte_bucket bucket = {starts[byte], 0, 0, 0};
        buckets[byte] = bucket;
    }
    clear_marks(refined, only_counts ? 0 : size);
    byte_bucket *bucket = buckets;
    u32 group = 0;
    u32 previous = 0;
    for (u32 first = 0; first < size; first += 64) {
        const u64 marked = marks[first / 64];
        for (u64 events = heads[first / 64] | marked; events; events &= events - 1) {
            const u32 bit = trailing_zeros(events);
            if (!only_counts)
                bucket->next += first + bit - previous;
            previous = first + bit;
            bucket = &buckets[column[previous]];
            group += marked >> bit & 1;
            if (only_counts)
                bucket->context += bucket->group != group;
            else
                refined[bucket->next / 64] |= (u64)(bucket->group != group) << bucket->next % 64;
            bucket->group = group;
        }
    }
}

/* Later rows overwrite the excess. */
INLINE void fill_rows(GLOBAL u32 *rows, u32 row, u32 end, u32 context)
{
    do {
        GLOBAL u32 *target = rows + row;
        UNROLL
        for (u32 k = 0; k < ROW_FILL; k++)
            target[k] = context;
        row += ROW_FILL;
    } while (row < end);
}

/* May miss a long one. Reads a word past the rows, where the marks follow. */
INLINE bool is_one_run(const GLOBAL u64 *heads, u32 start, u32 end)
{
    const u64 later_heads =
        load_u64((const GLOBAL u8 *)heads + (start + 1) / 8, 0) >> (start + 1) % 8;
    return end - start <= min_u32(trailing_zeros(later_heads | (u64)1 << 56) + 1, 56);
}

/* The last scatter numbers the contexts instead of marking them. Each byte's contexts start at a
 * multiple of 256, so a number also tells its byte. `buckets` comes with their counts. */
INLINE void link_rows(const GLOBAL u8 *restrict column, u32 size, const u32 *restrict starts,
                      const GLOBAL u64 *restrict heads, const GLOBAL u64 *restrict marks,
                      GLOBAL u32 *restrict rows, GLOBAL context_header *restrict headers,
                      GLOBAL u8 *restrict first_bytes, byte_bucket *buckets)
{
    u32 bases[257] = {0};
    for (u32 byte = 0; byte < 256; byte++) {
        const byte_bucket bucket = {starts[byte], 0, bases[byte] - 1, 0};
        bases[byte + 1] = bases[byte] + divide_up(buckets[byte].context, 256) * 256;
        buckets[byte] = bucket;
    }
    byte_bucket *bucket = &buckets[column[0]];
    bucket->group = 1;
    bucket->context++;
    u32 group = 1;
    u32 previous = 0;
    for (u32 first = 0; first < size; first += 64) {
        const u64 marked = marks[first / 64];
        u64 events = (heads[first / 64] | marked) & ~(u64)(first ? 0 : 1);
        for (; events; events &= events - 1) {
            const u32 bit = trailing_zeros(events);
            fill_rows(rows, previous, first + bit, bucket->context);
            bucket->next += first + bit - previous;
            headers[bucket->context].cursor = bucket->next;
            previous = first + bit;
            bucket = &buckets[column[previous]];
            group += marked >> bit & 1;
            bucket->context += bucket->group != group;
            bucket->group = group;
        }
    }
    fill_rows(rows, previous, size, bucket->context);
    headers[bucket->context].cursor = bucket->next + size - previous;

    u32 start = 0;
    for (u32 byte = 0; byte < 256; byte++) {
        for (u32 context = bases[byte]; context != buckets[byte].context + 1; context++) {
            const u32 end = headers[context].cursor;
            headers[context].cursor = is_one_run(heads, start, end) ? 0 : end - 1;
            headers[context].link = rows[end - 1];
            start = end;
            first_bytes[context / 256] = (u8)byte;
        }
    }
}

/* A context's rows are in the order of their positions, so going backwards takes its last first.
 * The header's copy of that row keeps the read of `rows` off the critical path. Here a cursor is
 * the row of that copy, and 0 keeps the copy for good, which spares most rare contexts a miss. */
INLINE void walk_block(const GLOBAL u32 *restrict rows, GLOBAL context_header *restrict headers,
                       const GLOBAL u8 *restrict first_bytes, u32 index, u32 size,
                       GLOBAL u8 *restrict out)
{
    u64 context = rows[index]; /* widening it in the loop would lengthen each step */
    for (u32 position = size; position > 0 && !is_cancelled();) {
        for (const u32 pause = position - min_u32(position, WALK_BYTES); position > pause;) {
            out[--position] = first_bytes[context / 256];
            GLOBAL context_header *header = headers + context;
            const u32 moves = header->cursor > 0;
            const u32 cursor = header->cursor - moves;
            context = header->link;
            fetch_early(rows + cursor - 8);
            header->cursor = cursor;
            header->link = (u32)context ^ (((u32)context ^ rows[cursor]) & (0 - moves));
        }
    }
}

/* Returns the marks of contexts that are one byte short of the order. */
INLINE const GLOBAL u64 *mark_prefixes(const GLOBAL u8 *column, u32 size, u32 order,
                                       const u32 *starts, inverse_tables tables,
                                       byte_bucket *buckets)
{
    clear_marks(tables.marks[1], size);
    tables.marks[1][0] = 1;
    for (u32 byte = 0; order > 1 && byte < 256 && starts[byte] < size; byte++)
        tables.marks[1][starts[byte] / 64] |= (u64)1 << starts[byte] % 64;
    u32 known = 1;
    for (; known + 1 < order && !is_cancelled(); known++)
        refine_marks(column, size, starts, tables.heads, tables.marks[known % 2],
                     tables.marks[1 - known % 2], false, buckets);
    return tables.marks[known % 2];
}

/* Each thread has headers and scratch of its own, for a block of `longest` bytes. */
KERNEL(1)
invert_blocks(GLOBAL u8 *batch, const GLOBAL block_span *blocks, const GLOBAL u8 *orders,
              const GLOBAL u32 *indices, u32 block_count, GLOBAL u32 *tickets,
              GLOBAL context_header *all_headers, GLOBAL u64 *all_scratch, u32 longest)
{
    GLOBAL context_header *headers = all_headers + (u64)group_id() * context_limit(longest);
    GLOBAL u64 *scratch = all_scratch + (u64)group_id() * inverse_scratch_words(longest);
    u32 starts[257];
    byte_bucket buckets[256];
    for (u32 number = global_add(tickets, 1); number < block_count && !is_cancelled();
         number = global_add(tickets, 1)) {
        const u32 size = blocks[number].size;
        GLOBAL u8 *column = batch + blocks[number].start;
        if (orders[number] <= 2 && size >= LEAST_PAIRED_BLOCK) {
            invert_pairs(column, size, orders[number], indices[number], headers,
                         (GLOBAL u8 *)scratch);
            continue;
        }
        const inverse_tables tables = carve_tables(scratch, size);
        find_runs(column, size, tables.heads, starts);
        const GLOBAL u64 *marks =
            mark_prefixes(column, size, orders[number], starts, tables, buckets);
        if (is_cancelled())
            return;
        refine_marks(column, size, starts, tables.heads, marks, 0, true, buckets);
        link_rows(column, size, starts, tables.heads, marks, tables.rows, headers,
                  tables.first_bytes, buckets);
        walk_block(tables.rows, headers, tables.first_bytes, indices[number], size, column);
    }
}
