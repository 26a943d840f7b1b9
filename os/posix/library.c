#include "os/library.h"

#include <dlfcn.h>
#include <stddef.h>

/* Stands for RTLD_DEFAULT, which may be NULL. */
static char whole_program;

void *open_library(const char *name, const char **problem)
{
    /* A driver would bring a second C library into the process, and crash in it. */
    if (!linked_library("malloc")) {
        *problem = "a static program cannot load one";
        return NULL;
    }
    void *library = dlopen(name, RTLD_NOW);
    *problem = library ? NULL : dlerror();
    return library;
}

void *linked_library(const char *function)
{
    return find_function(&whole_program, function) ? &whole_program : NULL;
}

void *find_function(void *library, const char *name)
{
    return dlsym(library == &whole_program ? RTLD_DEFAULT : library, name);
}
