/* The reader, behind files that are read. */
#include "native.h"

static st5_status run_open(context_object *context, void *arguments)
{
    const unsigned long long *size = arguments;
    return st5_reader_open_callback(context->library, read_from_python, context, *size,
                                    &context->reader);
}

PyObject *open_reader(context_object *context, PyObject *arguments)
{
    PyObject *read_at;
    unsigned long long size;
    if (!PyArg_ParseTuple(arguments, "OK", &read_at, &size))
        return NULL;
    context->opened_in = process_id();
    return run_call(context, (call){run_open, &size, read_at, false}) ? Py_NewRef(Py_None) : NULL;
}

static bool has_reader(const context_object *context)
{
    if (!context->reader)
        PyErr_SetString(PyExc_ValueError, "no reader is open");
    return context->reader != NULL;
}

/* Any seek loads the index, and unlike st5_reader_size(), can report a failure. */
static st5_status run_indexing(context_object *context, void *arguments)
{
    uint64_t *size = arguments;
    const st5_status status = st5_reader_seek(context->reader, st5_reader_tell(context->reader));
    *size = status == ST5_OK ? st5_reader_size(context->reader) : 0;
    return status;
}

PyObject *load_index(context_object *context, PyObject *read_at)
{
    uint64_t size;
    if (!has_reader(context) || !run_call(context, (call){run_indexing, &size, read_at, false}))
        return NULL;
    return PyLong_FromUnsignedLongLong(size);
}

typedef struct reading {
    Py_buffer out;
    unsigned long long offset;
    size_t got;
} reading;

/* The bytes before a failure are handed over first. The next read then meets it. */
static st5_status run_read(context_object *context, void *arguments)
{
    reading *job = arguments;
    st5_status status = ST5_OK;
    if (job->offset != st5_reader_tell(context->reader)) /* a seek stops decoding ahead */
        status = st5_reader_seek(context->reader, job->offset);
    if (status == ST5_OK)
        status = st5_reader_read(context->reader, job->out.buf, (size_t)job->out.len, &job->got);
    return job->got > 0 ? ST5_OK : status;
}

PyObject *read_into(context_object *context, PyObject *arguments)
{
    PyObject *read_at;
    reading job = {.got = 0};
    if (!has_reader(context) ||
        !PyArg_ParseTuple(arguments, "Ow*K", &read_at, &job.out, &job.offset))
        return NULL;
    const bool is_ok = run_call(context, (call){run_read, &job, read_at, false});
    PyBuffer_Release(&job.out);
    return is_ok ? PyLong_FromSize_t(job.got) : NULL;
}

static PyObject *describe_segment(const st5_reader *reader, uint64_t number)
{
    uint64_t in_archive;
    uint64_t in_content;
    st5_reader_frame_start(reader, number, &in_archive, &in_content);
    return Py_BuildValue("KKK", (unsigned long long)st5_reader_segment_offset(reader, number),
                         (unsigned long long)in_content, (unsigned long long)in_archive);
}

PyObject *list_segments(context_object *context, PyObject *arguments)
{
    (void)arguments;
    if (!has_reader(context))
        return NULL;
    const Py_ssize_t count = (Py_ssize_t)st5_reader_segment_count(context->reader) + 1;
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *segment = describe_segment(context->reader, (uint64_t)i);
        if (!segment || PyList_SetItem(list, i, segment) != 0)
            Py_CLEAR(list);
    }
    return list;
}
