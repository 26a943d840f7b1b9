/* Sorts the LMS suffixes in linear time, whatever the text (SA-IS). Each substring from one LMS
 * suffix to the next gets a name that sorts as it does. The names are a text of at most half the
 * size, whose suffixes are sorted likewise, until no two names are equal.
 *
 * `rows` has a word for each byte of the block, and `spare` five for each four. */
#ifndef ST5_CL_BWT_NAMES_CPU_H
#define ST5_CL_BWT_NAMES_CPU_H

#include "bwt/loops_cpu.h"

#define AFTER_RISE 0x80000000U /* marks a row whose suffix follows a rising one */
#define MOST_LEVELS 32U

/* The block, or the names of another such text. */
typedef struct symbol_text {
    const GLOBAL void *symbols;
    u32 size;
    u32 alphabet;
    u32 lms_count;
    bool is_wide; /* words, not bytes; a constant wherever a loop is inlined */
} symbol_text;

INLINE symbol_text as_wide(symbol_text names)
{
    names.is_wide = true;
    return names;
}

INLINE u32 symbol_at(symbol_text text, u32 position)
{
    return text.is_wide ? ((const GLOBAL u32 *)text.symbols)[position]
                        : ((const GLOBAL u8 *)text.symbols)[position];
}

INLINE void fetch_symbol(symbol_text text, u32 position)
{
    fetch_early((const GLOBAL u8 *)text.symbols + (u64)position * (text.is_wide ? 4 : 1));
}

/* Lists them from the last to the first, and may write one word more. */
INLINE u32 find_lms(symbol_text text, GLOBAL u32 *lms)
{
    u32 count = 0;
    u32 rises = 0;
    u32 later = symbol_at(text, text.size - 1);
    POLLED_FOR (back, 1, text.size) {
        const u32 earlier = symbol_at(text, text.size - back - 1);
        const u32 earlier_rises = earlier < later + rises;
        lms[count] = text.size - back;
        count += rises > earlier_rises;
        rises = earlier_rises;
        later = earlier;
    }
    return count;
}

/* Sets where each symbol's rows start, and a cursor to where they end. */
INLINE void find_symbol_rows(symbol_text text, GLOBAL u32 *starts, GLOBAL u32 *cursors)
{
    clear_words(cursors, text.alphabet);
    POLLED_FOR (position, 0, text.size)
        cursors[symbol_at(text, position)]++;
    u32 end = starts[0] = 0;
    POLLED_FOR (symbol, 0, text.alphabet) {
        end += cursors[symbol];
        starts[symbol + 1] = cursors[symbol] = end;
    }
}

/* `rows` comes with the LMS suffixes at the ends of their symbols' rows, and zeros elsewhere. It
 * leaves with every suffix, or if `only_lms`, with zeros for the others. */
INLINE void induce_rows(symbol_text text, GLOBAL u32 *rows, const GLOBAL u32 *starts,
                        GLOBAL u32 *cursors, bool only_lms)
{
    const u32 last = text.size - 1;
    copy_words(cursors, starts, text.alphabet);
    if (is_cancelled())
        return;
    rows[cursors[symbol_at(text, last)]++] =
        last | (symbol_at(text, last - 1) < symbol_at(text, last) ? AFTER_RISE : 0);
    POLLED_FOR (row, 0, text.size) {
        fetch_symbol(text, rows[row + FETCH_AHEAD] & ~AFTER_RISE);
        if ((i32)rows[row] <= 0)
            continue;
        const u32 position = rows[row] - 1;
        const u32 symbol = symbol_at(text, position);
        const u32 before = symbol_at(text, position - (position > 0));
        if (only_lms)
            rows[row] = 0;
        rows[cursors[symbol]++] = position | (before < symbol ? AFTER_RISE : 0);
    }
    copy_words(cursors, starts + 1, text.alphabet);
    POLLED_FOR (back, 0, text.size) {
        const u32 row = last - back;
        fetch_symbol(text, rows[row - min_u32(row, FETCH_AHEAD)] & ~AFTER_RISE);
        if (!(rows[row] & AFTER_RISE))
            continue;
        const u32 position = rows[row] - AFTER_RISE - 1;
        const u32 symbol = symbol_at(text, position);
        const bool after_rise = position > 0 && symbol_at(text, position - 1) <= symbol;
        rows[row] = only_lms ? 0 : position + 1;
        rows[--cursors[symbol]] = position | (after_rise ? AFTER_RISE : 0);
    }
}

/* `rows` starts with the LMS suffixes in the order of their substrings. The names go to its end. */
INLINE symbol_text name_substrings(symbol_text text, GLOBAL u32 *rows, const GLOBAL u32 *lms)
{
    const u32 count = text.lms_count;
    GLOBAL u32 *slots = rows + count; /* one for each two positions: a length, then a name */
    /* The last substring runs into the end of the text, so it equals no other. */
    POLLED_FOR (i, 0, count)
        slots[lms[i] / 2] = i > 0 ? lms[i - 1] - lms[i] + 1 : 0;
    u32 names = 0, previous = 0, previous_length = 0;
    POLLED_FOR (row, 0, count) {
        fetch_early(slots + rows[row + FETCH_AHEAD] / 2);
        fetch_symbol(text, rows[row + FETCH_AHEAD]);
        const u32 position = rows[row], length = slots[position / 2];
        bool is_same = length == previous_length && length > 0;
        for (u32 k = 0; is_same && k < length; k++)
            is_same = symbol_at(text, position + k) == symbol_at(text, previous + k);
        names += !is_same;
        slots[position / 2] = names - 1;
        previous = position;
        previous_length = length;
    }
    POLLED_FOR (i, 0, count)
        rows[text.size - 1 - i] = slots[lms[i] / 2];
    const symbol_text named = {rows + text.size - count, count, names, 0, true};
    return named;
}

/* Returns the text of names, whose size is the number of LMS suffixes. */
INLINE symbol_text reduce_text(symbol_text text, GLOBAL u32 *rows, GLOBAL u32 *spare)
{
    GLOBAL u32 *starts = spare, *cursors = starts + text.alphabet + 1;
    GLOBAL u32 *lms = cursors + text.alphabet;
    text.lms_count = find_lms(text, lms);
    find_symbol_rows(text, starts, cursors);
    clear_words(rows, text.size);
    POLLED_FOR (i, 0, text.lms_count)
        rows[--cursors[symbol_at(text, lms[i])]] = lms[i];
    induce_rows(text, rows, starts, cursors, true);
    u32 kept = 0;
    POLLED_FOR (row, 0, text.size) {
        const u32 position = rows[row];
        rows[kept] = position;
        kept += position > 0;
    }
    return name_substrings(text, rows, lms);
}

/* Turns the sorted suffixes of the names, in `rows`, into the LMS suffixes that they stand for. */
INLINE void locate_lms(symbol_text text, GLOBAL u32 *rows, GLOBAL u32 *spare)
{
    const u32 count = find_lms(text, spare);
    POLLED_FOR (row, 0, count) {
        fetch_early(spare + (count - 1 - rows[row + FETCH_AHEAD]));
        rows[row] = spare[count - 1 - rows[row]];
    }
}

/* Turns them into the sorted suffixes of `text`. */
INLINE void expand_text(symbol_text text, GLOBAL u32 *rows, GLOBAL u32 *spare)
{
    GLOBAL u32 *starts = spare, *cursors = starts + text.alphabet + 1;
    locate_lms(text, rows, spare);
    find_symbol_rows(text, starts, cursors);
    clear_words(rows + text.lms_count, text.size - text.lms_count);
    POLLED_FOR (back, 0, text.lms_count) {
        const u32 row = text.lms_count - 1 - back;
        const u32 position = rows[row];
        fetch_symbol(text, rows[row - min_u32(row, FETCH_AHEAD)]);
        rows[row] = 0;
        rows[--cursors[symbol_at(text, position)]] = position;
    }
    induce_rows(text, rows, starts, cursors, false);
}

/* Leaves the sorted LMS suffixes in `spare`. */
INLINE void sort_by_names(symbol_text block, GLOBAL u32 *rows, GLOBAL u32 *spare)
{
    symbol_text levels[MOST_LEVELS];
    u32 depth = 0;
    levels[0] = reduce_text(block, rows, spare);
    for (; levels[depth].alphabet < levels[depth].size && !is_cancelled(); depth++) {
        levels[depth + 1] = reduce_text(as_wide(levels[depth]), rows, spare);
        levels[depth].lms_count = levels[depth + 1].size;
    }
    POLLED_FOR (position, 0, levels[depth].size)
        rows[symbol_at(as_wide(levels[depth]), position)] = position;
    while (depth-- > 0)
        expand_text(as_wide(levels[depth]), rows, spare);
    locate_lms(block, rows, spare);
    copy_words(spare, rows, levels[0].size);
}

#endif
