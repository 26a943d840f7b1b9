/* The calls between buffers. */
#include "native.h"

/* Below this, copying a result beats cutting it in place, which would leave it a memory mapping of
 * its own. */
#define COPIED_RESULT_BYTES (256U << 10)

typedef struct conversion {
    st5_operation operation;
    st5_item *items;
    size_t count;
    size_t primary_index;
} conversion;

static st5_status run_one(context_object *context, void *arguments)
{
    const conversion *job = arguments;
    st5_item *item = job->items;
    return (job->operation == ST5_COMPRESS    ? st5_compress
            : job->operation == ST5_TRANSFORM ? st5_transform
                                              : st5_decompress)(
        context->library, item->in, item->size, item->out, item->capacity, &item->written);
}

static st5_status run_batch(context_object *context, void *arguments)
{
    const conversion *job = arguments;
    return st5_batch(context->library, job->operation, job->items, job->count);
}

static st5_status run_block(context_object *context, void *arguments)
{
    conversion *job = arguments;
    const st5_item *item = job->items;
    return job->operation == ST5_TRANSFORM
               ? st5_transform_block(context->library, item->in, item->size, item->out,
                                     item->capacity, &job->primary_index)
               : st5_inverse_block(context->library, item->in, item->size, item->out,
                                   item->capacity, job->primary_index);
}

static bool run_conversion(context_object *context, call_fn *run, conversion *job)
{
    uint64_t size = 0;
    for (size_t i = 0; i < job->count; i++)
        size += job->operation == ST5_DECOMPRESS ? job->items[i].capacity : job->items[i].size;
    return run_call(context, (call){run, job, is_long_job(size), NULL});
}

/* Makes a bytes object, not yet filled, the item's output. */
static PyObject *new_output(st5_item *item, const Py_buffer *in, Py_ssize_t capacity)
{
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, capacity);
    if (bytes)
        *item = (st5_item){.in = in->buf,
                           .size = (size_t)in->len,
                           .out = PyBytes_AsString(bytes),
                           .capacity = (size_t)capacity};
    return bytes;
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

/* Takes the reference. */
static PyObject *finish_output(PyObject *bytes, const st5_item *item)
{
    if (item->written == item->capacity)
        return bytes;
    if (item->written >= COPIED_RESULT_BYTES)
        return cut_in_place(bytes, item->written);
    PyObject *copy = PyBytes_FromStringAndSize(item->out, (Py_ssize_t)item->written);
    Py_DECREF(bytes);
    return copy;
}

PyObject *bound(context_object *context, PyObject *arguments)
{
    Py_ssize_t size;
    if (!PyArg_ParseTuple(arguments, "n", &size))
        return NULL;
    return PyLong_FromSize_t(st5_bound(context->library, (size_t)size));
}

typedef struct inspection {
    Py_buffer in;
    st5_info info;
} inspection;

static st5_status run_inspection(context_object *context, void *arguments)
{
    inspection *job = arguments;
    return st5_inspect(context->library, job->in.buf, (size_t)job->in.len, &job->info,
                       sizeof job->info);
}

PyObject *content_size(context_object *context, PyObject *arguments)
{
    inspection job;
    if (!PyArg_ParseTuple(arguments, "y*", &job.in))
        return NULL;
    const bool is_ok = run_call(context, (call){.run = run_inspection, .arguments = &job});
    PyBuffer_Release(&job.in);
    return is_ok ? PyLong_FromUnsignedLongLong(job.info.content_size) : NULL;
}

PyObject *convert(context_object *context, PyObject *arguments)
{
    int operation;
    Py_buffer in;
    Py_ssize_t capacity;
    if (!PyArg_ParseTuple(arguments, "iy*n", &operation, &in, &capacity))
        return NULL;
    st5_item item;
    PyObject *bytes = new_output(&item, &in, capacity);
    if (bytes && !run_conversion(context, run_one, &(conversion){operation, &item, 1, 0}))
        Py_CLEAR(bytes);
    PyBuffer_Release(&in);
    return bytes ? finish_output(bytes, &item) : NULL;
}

PyObject *convert_into(context_object *context, PyObject *arguments)
{
    int operation;
    Py_buffer in;
    Py_buffer out;
    if (!PyArg_ParseTuple(arguments, "iy*w*", &operation, &in, &out))
        return NULL;
    st5_item item = {in.buf, (size_t)in.len, out.buf, (size_t)out.len, 0, ST5_OK};
    const bool is_ok = run_conversion(context, run_one, &(conversion){operation, &item, 1, 0});
    PyBuffer_Release(&in);
    PyBuffer_Release(&out);
    return is_ok ? PyLong_FromSize_t(item.written) : NULL;
}

PyObject *convert_block(context_object *context, PyObject *arguments)
{
    int operation;
    Py_buffer in;
    Py_ssize_t primary_index;
    if (!PyArg_ParseTuple(arguments, "iy*n", &operation, &in, &primary_index))
        return NULL;
    st5_item item;
    conversion job = {operation, &item, 1, (size_t)primary_index};
    PyObject *bytes = new_output(&item, &in, in.len);
    if (bytes && !run_conversion(context, run_block, &job))
        Py_CLEAR(bytes);
    PyBuffer_Release(&in);
    return bytes ? Py_BuildValue("Nn", bytes, (Py_ssize_t)job.primary_index) : NULL;
}

typedef struct held_item {
    Py_buffer in;
    PyObject *out;
} held_item;

static bool hold_items(PyObject *pairs, conversion *job, held_item *held)
{
    for (size_t i = 0; i < job->count; i++) {
        PyObject *pair = PyList_GetItem(pairs, (Py_ssize_t)i);
        Py_ssize_t capacity;
        if (!pair || !PyArg_ParseTuple(pair, "y*n", &held[i].in, &capacity))
            return false;
        held[i].out = new_output(&job->items[i], &held[i].in, capacity);
        if (!held[i].out)
            return false;
    }
    return true;
}

static PyObject *list_outputs(const conversion *job, held_item *held)
{
    PyObject *list = PyList_New((Py_ssize_t)job->count);
    for (size_t i = 0; list && i < job->count; i++) {
        PyObject *bytes = finish_output(held[i].out, &job->items[i]);
        held[i].out = NULL;
        if (!bytes || PyList_SetItem(list, (Py_ssize_t)i, bytes) != 0)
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
    conversion job = {operation, PyMem_Calloc(count, sizeof *job.items), count, 0};
    held_item *held = PyMem_Calloc(count, sizeof *held);
    PyObject *list = NULL;
    if (!job.items || !held)
        PyErr_NoMemory();
    else if (hold_items(pairs, &job, held) && run_conversion(context, run_batch, &job))
        list = list_outputs(&job, held);
    for (size_t i = 0; held && i < count; i++) {
        PyBuffer_Release(&held[i].in);
        Py_XDECREF(held[i].out);
    }
    PyMem_Free(held);
    PyMem_Free(job.items);
    return list;
}
