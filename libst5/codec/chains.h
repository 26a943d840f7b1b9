/* What a segment's side information says became of its streams, for listings. */
#ifndef ST5_CODEC_CHAINS_H
#define ST5_CODEC_CHAINS_H

#include "codec/batch.h"

/* Checks the side information, and calls `visit` for each stream in the body. The batch needs a
 * queue, but runs nothing on it. */
bool visit_chains(batch *batch, const segment_header *header, const u8 *side, st5_chain_fn *visit,
                  void *user, failure *failure);

#endif
