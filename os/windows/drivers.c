#include "os/drivers.h"

#include "os/library.h"
#include "os/windows/win32.h"

const char *const opencl_loader_name = "OpenCL.dll";
const char *const cuda_driver_name = "nvcuda.dll";

/* Never from the current folder, which may be a stranger's. */
void *open_library(const char *name, const char **problem)
{
    HMODULE library = LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    *problem = GetLastError() == ERROR_MOD_NOT_FOUND ? "its DLL is not installed"
                                                     : "its DLL does not load";
    return library;
}

/* open_library() finds a DLL that is loaded already. */
void *linked_library(const char *function)
{
    (void)function;
    return NULL;
}

void *find_function(void *library, const char *name)
{
    return (void *)GetProcAddress(library, name);
}

bool can_wait_for_children(void)
{
    return true;
}

/* A driver brings its own. */
bool has_linker(void)
{
    return true;
}
