/* A peer's library, as a plugin that the benchmark loads if it has been built. */
#ifndef ST5_BENCH_PEER_H
#define ST5_BENCH_PEER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum direction { COMPRESS, RESTORE, DIRECTIONS } direction;

typedef struct peer_trip {
    const char *variant;
    const uint8_t *in;
    size_t size;
    size_t item_size;
    bool is_float;
    uint8_t *out; /* for what it restores; or if it only transforms, for the columns */

    size_t archive_size; /* the rest are results */
    size_t block_size;
    double seconds[DIRECTIONS]; /* the best of a few tries */
} peer_trip;

#ifdef __cplusplus
extern "C"
#endif
    bool
    make_round_trip(peer_trip *trip);

#endif
