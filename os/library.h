/* Libraries that are loaded at run time, and stay. */
#ifndef ST5_OS_LIBRARY_H
#define ST5_OS_LIBRARY_H

/* On failure, NULL, and `*problem` is a text that lasts until this thread's next call. */
void *open_library(const char *name, const char **problem);
/* What the program has linked or preloaded, if `function` is found there; else NULL. */
void *linked_library(const char *function);
void *find_function(void *library, const char *name);

#endif
