#include "os/drivers.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool can_wait_for_children(void)
{
    struct sigaction child;
    return sigaction(SIGCHLD, NULL, &child) != 0 ||
           (child.sa_handler != SIG_IGN && !(child.sa_flags & SA_NOCLDWAIT));
}

bool has_linker(void)
{
    const char *path = getenv("PATH");
    for (const char *folder = path ? path : ""; *folder; folder += *folder == ':') {
        char name[PATH_MAX];
        const size_t length = strcspn(folder, ":");
        (void)snprintf(name, sizeof name, "%.*s/ld", (int)length, folder);
        if (access(name, X_OK) == 0)
            return true;
        folder += length;
    }
    return false;
}
