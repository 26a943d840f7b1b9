#include "base/xxhash_version.h"

#include <xxhash.h>

#define FIRST_STABLE_XXHASH 800U

bool check_xxhash(failure *failure)
{
    const u32 version = XXH_versionNumber();
    return version >= FIRST_STABLE_XXHASH ||
           FAIL(failure, ST5_ERROR_UNSUPPORTED,
                "libxxhash %u.%u gives other checksums: install 0.8 or later", version / 10000,
                version / 100 % 100);
}
