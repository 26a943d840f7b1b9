/* What the suites take from POSIX, as far as Windows has its like. A test that calls for the rest
 * ends there, and counts as skipped. CMakeLists.txt makes the headers that this stands in for. */
#ifndef ST5_TESTS_WINDOWS_POSIX_H
#define ST5_TESTS_WINDOWS_POSIX_H

#include "os/descriptor.h"

#include <fcntl.h>
#include <io.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Outside a test, it returns -1. */
int skip_test(void);
#define fork() skip_test()
#define waitpid(child, status, options) (*(status) = skip_test())
#define WIFEXITED(status) 1
#define WEXITSTATUS(status) (status)
#define dlopen(...) (skip_test(), NULL)
#define dlsym(...) NULL
#define dlclose(library) 0
#define dlerror() ""
#define fcntl(...) skip_test()
#define getrlimit(resource, ...) ((void)(__VA_ARGS__), skip_test())
#define setrlimit getrlimit
#define st_blocks st_size *skip_test()
#define SIGPIPE skip_test()
#define SIGXFSZ skip_test()
struct rlimit {
    size_t rlim_cur, rlim_max;
};

#define pread read_descriptor_at
#define pwrite write_descriptor_at
#define pipe(ends) _pipe(ends, 1 << 16, _O_BINARY)
#define setenv(name, value, replaces) _putenv_s(name, value)
#define memfd_create(...) open_scratch_file()
int open_scratch_file(void);
int posix_memalign(void **bytes, size_t alignment, size_t size);

enum { PROT_NONE, PROT_READ, PROT_WRITE };
#define MAP_FAILED NULL
#define mmap(place, size, access, flags, descriptor, offset) map_pages(size, descriptor)
void *map_pages(size_t size, int descriptor);
int mprotect(void *bytes, size_t size, int access);
int munmap(void *bytes, size_t size);
#define getpagesize() 4096

typedef struct {
    size_t gl_pathc;
    char *gl_pathv[1024];
} glob_t;
#define GLOB_APPEND 1
int glob(const char *pattern, int flags, void *on_error, glob_t *found);
void globfree(glob_t *found);

#endif
