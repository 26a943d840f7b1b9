#include "cli/files/own_outputs.h"

#include "os/files.h"

#include <stdatomic.h>
#include <stdlib.h>

#define CHAINS 65521

typedef struct own_output {
    struct own_output *next;
    uint64_t device;
    uint64_t number;
} own_output;

static own_output *_Atomic chains[CHAINS];

bool note_own_output(int descriptor)
{
    file_facts facts;
    own_output *added = describe_file(descriptor, &facts) ? malloc(sizeof *added) : NULL;
    if (!added)
        return false;
    *added = (own_output){NULL, facts.device, facts.number};
    while (!atomic_compare_exchange_weak(&chains[facts.number % CHAINS], &added->next, added))
        continue;
    return true;
}

bool is_own_output(const char *path)
{
    file_facts facts;
    const own_output *known =
        describe_path(path, false, &facts) ? chains[facts.number % CHAINS] : NULL;
    while (known && (known->number != facts.number || known->device != facts.device))
        known = known->next;
    return known;
}
