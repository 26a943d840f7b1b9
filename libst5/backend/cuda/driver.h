/* CUDA's driver, opened when first needed. These declarations stand in for its toolkit's. */
#ifndef ST5_BACKEND_CUDA_DRIVER_H
#define ST5_BACKEND_CUDA_DRIVER_H

#include "base/failure.h"

typedef int cuda_result;
typedef u64 cuda_address; /* on a GPU or on the host: they share one range of addresses */

enum {
    CUDA_INVALID_VALUE = 1,
    CUDA_OUT_OF_MEMORY = 2,

    CUDA_PCI_BUS = 33, /* attributes of a device */
    CUDA_PCI_DOMAIN = 50,

    CUDA_MEMORY_TYPE = 2, /* of a pointer */
    CUDA_IS_MANAGED = 8,
    CUDA_DEVICE_ORDINAL = 9,
    CUDA_DEVICE_MEMORY = 2, /* a memory type */

    CUDA_NON_BLOCKING = 1, /* a stream that does not wait for the default one */

    CUDA_IN_STREAM_ORDER = 1, /* how a list of copies reads its sources */

    CUDA_RESIDENT = 1, /* for an allocation */
    CUDA_EXPORTS_DESCRIPTOR = 1,
    CUDA_ON_DEVICE = 1,
    CUDA_READ_WRITE = 3
};

typedef struct cuda_location {
    int type;
    int ordinal;
} cuda_location;

typedef struct cuda_allocation {
    int type;
    int handle_types;
    cuda_location location;
    void *unused[2];
} cuda_allocation;

typedef struct cuda_access {
    cuda_location location;
    int flags;
} cuda_access;

typedef struct cuda_copy_kind {
    int source_order;
    cuda_location hints[2];
    u32 flags;
} cuda_copy_kind;

/* Each kind holds from the copy that `firsts` gives for it. */
typedef cuda_result copy_list_fn(cuda_address *to, cuda_address *from, size_t *sizes, size_t count,
                                 cuda_copy_kind *kinds, size_t *firsts, size_t kind_count,
                                 size_t *failed, void *stream);

/* clang-format off */
#define CUDA_CALLS(X) \
    X(cuCtxPopCurrent_v2, void **context) \
    X(cuCtxPushCurrent_v2, void *context) \
    X(cuDeviceGet, int *device, int ordinal) \
    X(cuDeviceGetAttribute, int *value, int attribute, int device) \
    X(cuDeviceGetCount, int *count) \
    X(cuDeviceGetUuid, u8 uuid[16], int device) \
    X(cuDevicePrimaryCtxRetain, void **context, int device) \
    X(cuGetErrorString, cuda_result result, const char **text) \
    X(cuInit, u32 flags) \
    X(cuMemAddressFree, cuda_address address, size_t size) \
    X(cuMemAddressReserve, cuda_address *address, size_t size, size_t alignment, \
      cuda_address wanted, u64 flags) \
    X(cuMemAllocHost_v2, void **bytes, size_t size) \
    X(cuMemCreate, u64 *memory, size_t size, const cuda_allocation *kind, u64 flags) \
    X(cuMemExportToShareableHandle, void *handle, u64 memory, int type, u64 flags) \
    X(cuMemFreeHost, void *bytes) \
    X(cuMemGetAllocationGranularity, size_t *size, const cuda_allocation *kind, int option) \
    X(cuMemGetInfo_v2, size_t *free, size_t *total) \
    X(cuMemMap, cuda_address address, size_t size, size_t offset, u64 memory, u64 flags) \
    X(cuMemRelease, u64 memory) \
    X(cuMemSetAccess, cuda_address address, size_t size, const cuda_access *access, size_t count) \
    X(cuMemUnmap, cuda_address address, size_t size) \
    X(cuMemcpyAsync, cuda_address to, cuda_address from, size_t size, void *stream) \
    X(cuPointerGetAttributes, u32 count, int *attributes, void **values, cuda_address address) \
    X(cuStreamCreate, void **stream, u32 flags) \
    X(cuStreamDestroy_v2, void *stream) \
    X(cuStreamIsCapturing, void *stream, int *status) \
    X(cuStreamSynchronize, void *stream)
/* clang-format on */

typedef struct cuda_calls {
#define DECLARE_CALL(name, ...) cuda_result (*(name))(__VA_ARGS__);
    CUDA_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
    copy_list_fn *cuMemcpyBatchAsync; /* NULL before CUDA 12.8 */
} cuda_calls;

extern cuda_calls cuda;

/* Fills that table, and starts the driver. */
bool load_cuda(failure *failure);

/* Whether a call succeeded; if not, records it under the call's name. */
bool check_cuda(cuda_result result, const char *call, failure *failure);
#define CUDA(failure, call, ...) check_cuda(cuda.call(__VA_ARGS__), #call, failure)

#endif
