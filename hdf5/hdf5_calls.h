/* What the filter uses of HDF5 1.10 and later. It is not linked to HDF5, and needs no headers of
 * it: one process may hold several HDF5s under private names, as h5py's and netCDF4's wheels do. */
#ifndef ST5_HDF5_CALLS_H
#define ST5_HDF5_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int64_t hid_t;

#define H5S_MAX_RANK 32
#define H5Z_FLAG_REVERSE 0x100U
enum { H5PL_TYPE_FILTER = 0 };
enum { H5Z_CLASS_T_VERS = 1 };
enum { H5Z_FILTER_SHUFFLE = 2, H5Z_FILTER_FLETCHER32 = 3 };
enum { H5T_INTEGER = 0, H5T_FLOAT = 1 };
enum { H5T_ORDER_BE = 1 };

typedef struct H5Z_class2_t {
    int version;
    int id;
    unsigned encoder_present;
    unsigned decoder_present;
    const char *name;
    int (*can_apply)(hid_t properties, hid_t type, hid_t space);
    int (*set_local)(hid_t properties, hid_t type, hid_t space);
    size_t (*filter)(unsigned flags, size_t count, const unsigned values[], size_t size,
                     size_t *capacity, void **chunk);
} H5Z_class2_t;

typedef struct hdf5_calls {
    int (*H5Pget_chunk)(hid_t properties, int most, uint64_t lengths[]);
    int (*H5Pget_filter2)(hid_t properties, unsigned place, unsigned *flags, size_t *count,
                          unsigned values[], size_t name_size, char name[], unsigned *abilities);
    int (*H5Pmodify_filter)(hid_t properties, int id, unsigned flags, size_t count,
                            const unsigned values[]);
    int (*H5Tget_class)(hid_t type);
    int (*H5Tget_order)(hid_t type);
    size_t (*H5Tget_size)(hid_t type);
} hdf5_calls;

/* Each takes an address in the code of the HDF5 that called the filter. */
bool find_hdf5_calls(const void *caller, hdf5_calls *calls);
void report_to_hdf5(const void *caller, const char *problem);

#endif
