/* The HDF5 filter plugin. Each chunk is an st5 archive. docs/hdf5.md describes its use. */
#include "hdf5/hdf5_calls.h"

#include <st5.h>
#include <stdatomic.h>
#include <stdlib.h>

/* From the range that HDF5 keeps for private use. python/st5/hdf5.py has it too. */
#define FILTER_ID 54535

/* The values that a dataset keeps. The user gives the first, and set_local() the others. */
enum {
    LEVEL,     /* 0 is the default */
    IS_EXACT,  /* whether each chunk has just the next two's size, or may have less */
    SIZE_LOW,  /* the size of a chunk as the filters before this one leave it */
    SIZE_HIGH, /* its upper 32 bits */
    ITEM_SIZE, /* this and the next two are the options' hints, or 0 */
    ITEM_TYPE,
    ROW_ITEMS,
    VALUE_COUNT, /* later releases may append values */
};

#define FLETCHER32_BYTES 4
#define OTHER_FILTERS_HEADER_BYTES 1024

static uint64_t chunk_size(const unsigned values[])
{
    return (uint64_t)values[SIZE_HIGH] << 32 | values[SIZE_LOW];
}

/* HDF5 itself would read past the end of a short chunk. */
static bool is_chunk_size(const unsigned values[], uint64_t size)
{
    return values[IS_EXACT] ? size == chunk_size(values) : size > 0 && size <= chunk_size(values);
}

/* Allows for the filters that come first. Returns this one's place, or -1. */
static int follow_pipeline(const hdf5_calls *hdf5, hid_t properties, uint64_t size,
                           unsigned values[])
{
    for (unsigned place = 0;; place++) {
        const int id = hdf5->H5Pget_filter2(properties, place, NULL, NULL, NULL, 0, NULL, NULL);
        if (id < 0 || id == FILTER_ID) {
            values[SIZE_LOW] = (uint32_t)size;
            values[SIZE_HIGH] = (uint32_t)(size >> 32);
            return id < 0 ? -1 : (int)place;
        }
        if (id == H5Z_FILTER_FLETCHER32) {
            size += FLETCHER32_BYTES;
            continue;
        }
        /* After any other, the bytes are no longer items. */
        values[ITEM_SIZE] = values[ITEM_TYPE] = values[ROW_ITEMS] = 0;
        if (id != H5Z_FILTER_SHUFFLE) {
            size += size / 8 + OTHER_FILTERS_HEADER_BYTES;
            values[IS_EXACT] = false;
        }
    }
}

static unsigned item_type(const hdf5_calls *hdf5, hid_t type)
{
    const int kind = hdf5->H5Tget_class(type);
    if (kind != H5T_INTEGER && kind != H5T_FLOAT)
        return ST5_ITEM_UNKNOWN;
    return (kind == H5T_FLOAT ? ST5_ITEM_FLOAT : ST5_ITEM_INTEGER) +
           (hdf5->H5Tget_order(type) == H5T_ORDER_BE ? ST5_ITEM_BIG_ENDIAN : 0);
}

static const char *describe_dataset(const hdf5_calls *hdf5, hid_t properties, hid_t type)
{
    uint64_t lengths[H5S_MAX_RANK];
    const int rank = hdf5->H5Pget_chunk(properties, H5S_MAX_RANK, lengths);
    uint64_t size = hdf5->H5Tget_size(type);
    unsigned values[VALUE_COUNT] = {[IS_EXACT] = true,
                                    [ITEM_SIZE] = (unsigned)size,
                                    [ITEM_TYPE] = item_type(hdf5, type),
                                    [ROW_ITEMS] = rank > 1 ? (unsigned)lengths[rank - 1] : 0};
    for (int i = 0; i < rank; i++)
        size *= lengths[i];

    const int place = rank > 0 && size ? follow_pipeline(hdf5, properties, size, values) : -1;
    unsigned flags;
    size_t count = 1;
    if (place < 0 || hdf5->H5Pget_filter2(properties, (unsigned)place, &flags, &count,
                                          &values[LEVEL], 0, NULL, NULL) < 0)
        return "cannot read the dataset's properties";
    if (values[LEVEL] > ST5_MAX_LEVEL)
        return "the level must be from 1 to 9";
    if (hdf5->H5Pmodify_filter(properties, FILTER_ID, flags, VALUE_COUNT, values) < 0)
        return "cannot set the dataset's properties";
    return NULL;
}

static int set_local(hid_t properties, hid_t type, hid_t space)
{
    (void)space;
    const void *caller = __builtin_return_address(0);
    hdf5_calls hdf5;
    const char *problem = find_hdf5_calls(caller, &hdf5) ? describe_dataset(&hdf5, properties, type)
                                                         : "cannot find HDF5's functions";
    if (problem)
        report_to_hdf5(caller, problem);
    return problem ? -1 : 0;
}

typedef struct chunk {
    void *bytes; /* from malloc(), which HDF5 shares */
    size_t size;
    size_t capacity;
} chunk;

/* These two return a problem, or NULL. */
static const char *compress_chunk(st5_context *context, const unsigned values[], chunk in,
                                  chunk *out)
{
    if (!is_chunk_size(values, in.size))
        return "the chunk does not have the dataset's chunk size";
    if (st5_set_option(context, ST5_OPTION_LEVEL,
                       values[LEVEL] ? values[LEVEL] : ST5_DEFAULT_LEVEL) != ST5_OK ||
        st5_set_option(context, ST5_OPTION_ITEM_SIZE, values[ITEM_SIZE]) != ST5_OK ||
        st5_set_option(context, ST5_OPTION_ITEM_TYPE, values[ITEM_TYPE]) != ST5_OK ||
        st5_set_option(context, ST5_OPTION_ROW_ITEMS, values[ROW_ITEMS]) != ST5_OK)
        return st5_error_detail(context);
    out->capacity = st5_bound(context, in.size);
    out->bytes = malloc(out->capacity);
    if (!out->bytes)
        return st5_status_text(ST5_ERROR_MEMORY);
    return st5_compress(context, in.bytes, in.size, out->bytes, out->capacity, &out->size) == ST5_OK
               ? NULL
               : st5_error_detail(context);
}

static const char *restore_chunk(st5_context *context, const unsigned values[], chunk in,
                                 chunk *out)
{
    st5_info info;
    if (st5_inspect(context, in.bytes, in.size, &info, sizeof info) != ST5_OK)
        return st5_error_detail(context);
    if (!is_chunk_size(values, info.content_size))
        return "the chunk does not have the dataset's chunk size";
    out->capacity = info.content_size;
    out->bytes = malloc(out->capacity);
    if (!out->bytes)
        return st5_status_text(ST5_ERROR_MEMORY);
    return st5_decompress(context, in.bytes, in.size, out->bytes, out->capacity, &out->size) ==
                   ST5_OK
               ? NULL
               : st5_error_detail(context);
}

/* Kept for the next chunk, with its buffers and threads. A second thread makes its own. */
static _Atomic(st5_context *) idle_context;

static size_t filter(unsigned flags, size_t count, const unsigned values[], size_t size,
                     size_t *capacity, void **bytes)
{
    st5_context *context = atomic_exchange(&idle_context, NULL);
    if (!context)
        context = st5_create();
    const chunk in = {*bytes, size, *capacity};
    chunk out = {0};
    const char *problem = !context                   ? st5_status_text(ST5_ERROR_MEMORY)
                          : count < VALUE_COUNT      ? "the dataset does not state its chunk size"
                          : flags & H5Z_FLAG_REVERSE ? restore_chunk(context, values, in, &out)
                                                     : compress_chunk(context, values, in, &out);
    if (problem)
        report_to_hdf5(__builtin_return_address(0), problem);
    st5_destroy(atomic_exchange(&idle_context, context));
    free(problem ? out.bytes : in.bytes);
    if (problem)
        return 0;
    *bytes = out.bytes;
    *capacity = out.capacity;
    return out.size;
}

ST5_API int H5PLget_plugin_type(void);
ST5_API const void *H5PLget_plugin_info(void);

int H5PLget_plugin_type(void)
{
    return H5PL_TYPE_FILTER;
}

const void *H5PLget_plugin_info(void)
{
    static const H5Z_class2_t description = {H5Z_CLASS_T_VERS, FILTER_ID, true, true, "st5", NULL,
                                             set_local,        filter};
    return &description;
}
