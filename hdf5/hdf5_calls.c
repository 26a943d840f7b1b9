#include "hdf5/hdf5_calls.h"
#include "os/caller.h"
#include "os/library.h"

#include <string.h>

/* ISO C has no cast from a pointer to data to a pointer to a function. */
static bool find(void *library, const char *name, void *pointer)
{
    void *found = find_function(library, name);
    memcpy(pointer, &found, sizeof found);
    return found != NULL;
}

bool find_hdf5_calls(const void *caller, hdf5_calls *calls)
{
    void *library = library_at(caller);
#define FIND(name) find(library, #name, &calls->name)
    return FIND(H5Pget_chunk) && FIND(H5Pget_filter2) && FIND(H5Pmodify_filter) &&
           FIND(H5Tget_class) && FIND(H5Tget_order) && FIND(H5Tget_size);
}

/* Through a stack of its own, since some releases pause the current one while a filter runs. */
void report_to_hdf5(const void *caller, const char *problem)
{
    void *library = library_at(caller);
    hid_t (*create)(void);
    int (*push)(hid_t stack, const char *file, const char *function, unsigned line, hid_t origin,
                hid_t major, hid_t minor, const char *format, ...);
    int (*make_current_and_close)(hid_t stack);
    const hid_t *origin = find_function(library, "H5E_ERR_CLS_g");
    const hid_t *major = find_function(library, "H5E_PLINE_g");
    const hid_t *minor = find_function(library, "H5E_CANTFILTER_g");
    if (!find(library, "H5Ecreate_stack", &create) || !find(library, "H5Epush2", &push) ||
        !find(library, "H5Eset_current_stack", &make_current_and_close) || !origin || !major ||
        !minor)
        return;
    const hid_t stack = create();
    (void)push(stack, "libh5st5", "st5", 0, *origin, *major, *minor, "st5: %s", problem);
    (void)make_current_and_close(stack);
}
