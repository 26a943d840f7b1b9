#include "os/caller.h"

#include <dlfcn.h>
#include <stddef.h>

void *library_at(const void *address)
{
    Dl_info found;
    void *library =
        dladdr(address, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library ? library : dlopen(NULL, RTLD_LAZY);
}
