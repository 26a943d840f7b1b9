/* The calls between buffers, each of which may be on the host or on a GPU. */
#include "native.h"

/* Below this, copying a result beats cutting it in place, which would leave it a memory mapping of
 * its own. */
#define COPIED_RESULT_BYTES (256U << 10)

/* What keeps an item's memory in place. */
typedef struct held_item {
    Py_buffer in;
    Py_buffer out;
    PyObject *new_bytes; /* the output, unless the caller gave one */
} held_item;

typedef struct conversion {
    st5_operation operation;
    st5_cuda_item *items; /* whether or not the context is attached to a GPU */
    held_item *held;
    size_t count;
    size_t primary_index;
} conversion;

static st5_status run_one(context_object *context, void *arguments)
{
    const conversion *job = arguments;
    st5_cuda_item *item = job->items;
    if (context->is_attached)
        return (job->operation == ST5_COMPRESS ? st5_cuda_compress
                : job->operation == ST5_TRANSFORM
                    ? st5_cuda_transform
                    : st5_cuda_decompress)(context->library, item->in, item->out, &item->written);
    return (job->operation == ST5_COMPRESS    ? st5_compress
            : job->operation == ST5_TRANSFORM ? st5_transform
                                              : st5_decompress)(context->library, item->in.bytes,
                                                                item->in.size, item->out.bytes,
                                                                item->out.size, &item->written);
}

static st5_status run_batch(context_object *context, void *arguments)
{
    const conversion *job = arguments;
    if (context->is_attached)
        return st5_cuda_batch(context->library, job->operation, job->items, job->count);
    st5_item *items = calloc(job->count + 1, sizeof *items);
    if (!items)
        return ST5_ERROR_MEMORY;
    for (size_t i = 0; i < job->count; i++) {
        const st5_cuda_item *item = &job->items[i];
        items[i] =
            (st5_item){item->in.bytes, item->in.size, item->out.bytes, item->out.size, 0, ST5_OK};
    }
    const st5_status status = st5_batch(context->library, job->operation, items, job->count);
    for (size_t i = 0; i < job->count; i++)
        job->items[i].written = items[i].written;
    free(items);
    return status;
}

static st5_status run_block(context_object *context, void *arguments)
{
    conversion *job = arguments;
    st5_context *library = context->library;
    const st5_cuda_span in = job->items->in;
    const st5_cuda_span out = job->items->out;
    job->items->written = in.size;
    if (job->operation == ST5_TRANSFORM)
        return context->is_attached
                   ? st5_cuda_transform_block(library, in, out, &job->primary_index)
                   : st5_transform_block(library, in.bytes, in.size, out.bytes, out.size,
                                         &job->primary_index);
    return context->is_attached ? st5_cuda_inverse_block(library, in, out, job->primary_index)
                                : st5_inverse_block(library, in.bytes, in.size, out.bytes, out.size,
                                                    job->primary_index);
}

/* `out` is a place for the output, or the capacity of a new bytes object. */
static bool hold_item(PyObject *in, PyObject *out, held_item *held, st5_cuda_item *item)
{
    if (!hold_span(in, PyBUF_SIMPLE, &held->in, &item->in))
        return false;
    if (!PyLong_Check(out))
        return hold_span(out, PyBUF_WRITABLE, &held->out, &item->out);
    const Py_ssize_t capacity = PyLong_AsSsize_t(out);
    held->new_bytes = PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize(NULL, capacity);
    if (held->new_bytes)
        item->out = (st5_cuda_span){PyBytes_AsString(held->new_bytes), (size_t)capacity, true};
    return held->new_bytes != NULL;
}

static void release_item(held_item *held)
{
    PyBuffer_Release(&held->in);
    PyBuffer_Release(&held->out);
    Py_XDECREF(held->new_bytes);
}

/* The stable ABI cannot shorten a bytes object, but BytesIO does so in place if it is the only
 * owner. Takes the reference. */
static PyObject *cut_in_place(PyObject *bytes, size_t size)
{
    PyObject *io = PyImport_ImportModule("io");
    PyObject *file = io ? PyObject_CallMethod(io, "BytesIO", "O", bytes) : NULL;
    Py_XDECREF(io);
    Py_DECREF(bytes);
    PyObject *position = file ? PyObject_CallMethod(file, "truncate", "n", (Py_ssize_t)size) : NULL;
    PyObject *result = position ? PyObject_CallMethod(file, "getvalue", NULL) : NULL;
    Py_XDECREF(position);
    Py_XDECREF(file);
    return result;
}

/* The new bytes, or how many went to the caller's place. */
static PyObject *take_result(held_item *held, const st5_cuda_item *item)
{
    PyObject *bytes = held->new_bytes;
    if (!bytes)
        return PyLong_FromSize_t(item->written);
    if (item->written < item->out.size && item->written < COPIED_RESULT_BYTES)
        return PyBytes_FromStringAndSize(item->out.bytes, (Py_ssize_t)item->written);
    held->new_bytes = NULL;
    return item->written == item->out.size ? bytes : cut_in_place(bytes, item->written);
}

static PyObject *convert_one(context_object *context, call_fn *run, PyObject *arguments,
                             size_t *primary_index)
{
    int operation;
    PyObject *in;
    PyObject *out;
    Py_ssize_t index = 0;
    if (!PyArg_ParseTuple(arguments, "iOO|n", &operation, &in, &out, &index))
        return NULL;
    st5_cuda_item item = {0};
    held_item held = {0};
    conversion job = {operation, &item, &held, 1, (size_t)index};
    const bool is_ok = hold_item(in, out, &held, &item) &&
                       run_call(context, (call){.run = run, .arguments = &job});
    PyObject *result = is_ok ? take_result(&held, &item) : NULL;
    release_item(&held);
    *primary_index = job.primary_index;
    return result;
}

PyObject *convert(context_object *context, PyObject *arguments)
{
    return convert_one(context, run_one, arguments, &(size_t){0});
}

PyObject *convert_block(context_object *context, PyObject *arguments)
{
    size_t primary_index;
    PyObject *bytes = convert_one(context, run_block, arguments, &primary_index);
    return bytes ? Py_BuildValue("Nn", bytes, (Py_ssize_t)primary_index) : NULL;
}

static bool hold_items(PyObject *pairs, conversion *job)
{
    for (size_t i = 0; i < job->count; i++) {
        PyObject *pair = PyList_GetItem(pairs, (Py_ssize_t)i);
        PyObject *in;
        PyObject *out;
        if (!pair || !PyArg_ParseTuple(pair, "OO", &in, &out) ||
            !hold_item(in, out, &job->held[i], &job->items[i]))
            return false;
    }
    return true;
}

static PyObject *list_results(const conversion *job)
{
    PyObject *list = PyList_New((Py_ssize_t)job->count);
    for (size_t i = 0; list && i < job->count; i++) {
        PyObject *result = take_result(&job->held[i], &job->items[i]);
        if (!result || PyList_SetItem(list, (Py_ssize_t)i, result) != 0)
            Py_CLEAR(list);
    }
    return list;
}

PyObject *convert_many(context_object *context, PyObject *arguments)
{
    int operation;
    PyObject *pairs;
    if (!PyArg_ParseTuple(arguments, "iO!", &operation, &PyList_Type, &pairs))
        return NULL;
    const size_t count = (size_t)PyList_Size(pairs);
    conversion job = {operation, PyMem_Calloc(count, sizeof *job.items),
                      PyMem_Calloc(count, sizeof *job.held), count, 0};
    PyObject *list = NULL;
    if (!job.items || !job.held)
        PyErr_NoMemory();
    else if (hold_items(pairs, &job) &&
             run_call(context, (call){.run = run_batch, .arguments = &job}))
        list = list_results(&job);
    for (size_t i = 0; job.held && i < count; i++)
        release_item(&job.held[i]);
    PyMem_Free(job.held);
    PyMem_Free(job.items);
    return list;
}

PyObject *bound(context_object *context, PyObject *arguments)
{
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "n", &size))
        return NULL;
    return PyLong_FromSize_t(st5_bound(context->library, (size_t)size));
}

typedef struct inspection {
    st5_cuda_span in;
    st5_info info;
} inspection;

static st5_status run_inspection(context_object *context, void *arguments)
{
    inspection *job = arguments;
    return job->in.is_host
               ? st5_inspect(context->library, job->in.bytes, job->in.size, &job->info,
                             sizeof job->info)
               : st5_cuda_inspect(context->library, job->in, &job->info, sizeof job->info);
}

PyObject *content_size(context_object *context, PyObject *archive)
{
    inspection job;
    Py_buffer view;
    if (!hold_span(archive, PyBUF_SIMPLE, &view, &job.in))
        return NULL;
    const bool is_ok = run_call(context, (call){.run = run_inspection, .arguments = &job});
    PyBuffer_Release(&view);
    return is_ok ? PyLong_FromUnsignedLongLong(job.info.content_size) : NULL;
}
