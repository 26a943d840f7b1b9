/* The calls behind file objects: a compressing stream, and a reader. */
#include "native.h"

static int queue_output(void *user, const void *bytes, size_t size)
{
    context_object *context = user;
    const bool fits = append_bytes(context, &context->output, bytes, size);
    errno = ENOMEM;
    return !fits;
}

static st5_status run_begin(context_object *context, void *arguments)
{
    (void)arguments;
    return st5_stream_begin(context->library, ST5_COMPRESS, queue_output, context);
}

PyObject *begin_stream(context_object *context, PyObject *arguments)
{
    (void)arguments;
    context->opened_in = getpid();
    return run_call(context, (call){.run = run_begin}) ? Py_NewRef(Py_None) : NULL;
}

static st5_status run_write(context_object *context, void *arguments)
{
    const Py_buffer *in = arguments;
    return st5_stream_write(context->library, in->buf, (size_t)in->len);
}

/* A signal waits for the write, since cancelling it would lose what was written before. */
PyObject *write_stream(context_object *context, PyObject *data)
{
    Py_buffer in;
    if (PyObject_GetBuffer(data, &in, PyBUF_SIMPLE) != 0)
        return NULL;
    const bool is_ok = run_call(context, (call){.run = run_write, .arguments = &in});
    PyBuffer_Release(&in);
    pthread_mutex_lock(&context->lock);
    const bool has_output = context->output.size > 0;
    pthread_mutex_unlock(&context->lock);
    return is_ok ? PyBool_FromLong(has_output || context->has_lost_output) : NULL;
}

static st5_status run_end(context_object *context, void *arguments)
{
    (void)arguments;
    return st5_stream_end(context->library);
}

PyObject *end_stream(context_object *context, PyObject *arguments)
{
    (void)arguments;
    const call end = {.run = run_end, .is_long = is_long_job(UINT64_MAX)};
    return run_call(context, end) ? Py_NewRef(Py_None) : NULL;
}

/* Takes the reference, and returns what is left to write. Only a raw file writes less than all,
 * and others need not give a count. */
static PyObject *write_some(PyObject *write, bool is_raw, PyObject *bytes)
{
    PyObject *count = PyObject_CallFunctionObjArgs(write, bytes, NULL);
    Py_ssize_t written = count ? PyBytes_Size(bytes) : -1;
    if (count && is_raw)
        written = PyLong_Check(count) ? PyLong_AsSsize_t(count) : -1;
    if (written < 0 && !PyErr_Occurred())
        PyErr_SetString(PyExc_BlockingIOError, "the file is not ready for a write");
    PyObject *rest = written < 0 ? NULL : PySequence_GetSlice(bytes, written, PY_SSIZE_T_MAX);
    Py_XDECREF(count);
    Py_DECREF(bytes);
    return rest;
}

/* In Python, a signal's exception could fall between taking the output and writing it. */
PyObject *deliver(context_object *context, PyObject *arguments)
{
    PyObject *write;
    int is_raw;
    if (!PyArg_ParseTuple(arguments, "Op", &write, &is_raw))
        return NULL;
    if (context->has_lost_output)
        return Py_NewRef(Py_False);
    PyObject *rest = take_bytes(context, &context->output);
    while (rest && PyBytes_Size(rest) > 0)
        rest = write_some(write, is_raw, rest);
    context->has_lost_output = !rest;
    Py_XDECREF(rest);
    return context->has_lost_output ? NULL : Py_NewRef(Py_True);
}

static st5_status run_open(context_object *context, void *arguments)
{
    const unsigned long long *size = arguments;
    return st5_reader_open_callback(context->library, request_read, context, *size,
                                    &context->reader);
}

PyObject *open_reader(context_object *context, PyObject *arguments)
{
    PyObject *read_at;
    unsigned long long size;
    if (!PyArg_ParseTuple(arguments, "OK", &read_at, &size))
        return NULL;
    context->opened_in = getpid();
    return run_call(context, (call){run_open, &size, true, read_at}) ? Py_NewRef(Py_None) : NULL;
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
    if (!has_reader(context) || !run_call(context, (call){run_indexing, &size, true, read_at}))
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
    const bool is_ok = run_call(context, (call){run_read, &job, true, read_at});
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

st5_status run_close(context_object *context, void *arguments)
{
    (void)arguments;
    pthread_mutex_lock(&context->lock);
    context->is_closing = true;
    pthread_cond_broadcast(&context->changed);
    pthread_mutex_unlock(&context->lock);
    st5_reader_close(context->reader);
    st5_stream_abort(context->library);
    free(context->output.bytes);
    context->output = (byte_queue){0};
    context->reader = NULL;
    context->is_closing = false;
    return ST5_OK;
}

PyObject *close_file(context_object *context, PyObject *arguments)
{
    (void)arguments;
    if (!run_call(context, (call){.run = run_close}))
        return NULL;
    context->opened_in = 0;
    context->has_lost_output = false;
    return Py_NewRef(Py_None);
}
