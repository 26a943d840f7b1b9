/* The parts of the match stage, which cuts long repeats out of a stream and puts them back. */
#ifndef ST5_STAGES_MATCH_H
#define ST5_STAGES_MATCH_H

#include "stages/stage.h"

/* match_finder.c */

void plan_match_finder(stage_plan *plan);
void cut_matches(stage_run *run);
void write_match_side(const stage_run *run, u32 s, bit_writer *out);

/* match_list.c */

#define SOURCE_TABLE_LOG 15U

typedef struct known_source {
    u32 source;
    u32 length;
    u32 number; /* of the match */
} known_source;

/* Uses up the matches. The table, of 2^SOURCE_TABLE_LOG entries, is scratch. */
void write_matches(bit_writer *out, match_span *matches, u32 count, known_source *table);
/* Fills `list` as cl/match/expand.cl wants it, and returns its length, or 0 if it is invalid. */
u32 read_matches(bit_reader *in, u32 stream_size, placed_match *list);

#endif
