#include "own_outputs.h"

#include <stdatomic.h>
#include <stdlib.h>

#define CHAINS 65521

typedef struct own_output {
    struct own_output *next;
    dev_t device;
    ino_t number;
} own_output;

static own_output *_Atomic chains[CHAINS];

bool note_own_output(const struct stat *facts)
{
    own_output *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = (own_output){NULL, facts->st_dev, facts->st_ino};
    while (!atomic_compare_exchange_weak(&chains[facts->st_ino % CHAINS], &added->next, added))
        continue;
    return true;
}

bool is_own_output(const struct stat *facts)
{
    const own_output *known = chains[facts->st_ino % CHAINS];
    while (known && (known->number != facts->st_ino || known->device != facts->st_dev))
        known = known->next;
    return known;
}
