/* The format uses the final XXH3, which an old libxxhash lacks. */
#ifndef ST5_BASE_XXHASH_VERSION_H
#define ST5_BASE_XXHASH_VERSION_H

#include "base/failure.h"

bool check_xxhash(failure *failure);

#endif
