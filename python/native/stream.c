/* A stream that is fed and drained: behind files that are written, Compressor and Decompressor. */
#include "native.h"

#define LEAST_ROOM_BYTES (64U << 10)
/* Up to here, writes are gathered, which spares each the GIL and the library. */
#define GATHERED_BYTES (16U << 10)

static st5_status run_begin(context_object *context, void *arguments)
{
    const int *operation = arguments;
    return st5_stream_begin(context->library, *operation, NULL, NULL);
}

static int stop_at_frame_end(void *user, uint64_t bytes_read, uint64_t bytes_written)
{
    (void)user;
    (void)bytes_read;
    (void)bytes_written;
    return true;
}

PyObject *begin_stream(context_object *context, PyObject *arguments)
{
    int operation;
    if (!PyArg_ParseTuple(arguments, "i", &operation))
        return NULL;
    context->opened_in = process_id();
    st5_set_frame_end(context->library, stop_at_frame_end, NULL);
    const call begin = {.run = run_begin, .arguments = &operation};
    return run_call(context, begin) ? Py_NewRef(Py_None) : NULL;
}

typedef struct coding {
    st5_buffers buffers;
    int action;
    size_t most_output;
} coding;

static st5_status run_coding(context_object *context, void *arguments)
{
    coding *job = arguments;
    byte_queue *output = &context->output;
    st5_status status;
    do {
        if (!reserve_bytes(output, LEAST_ROOM_BYTES))
            return ST5_ERROR_MEMORY;
        const size_t end = Py_MAX(output->size, Py_MIN(output->capacity, job->most_output));
        job->buffers.out = output->bytes + output->size;
        job->buffers.out_size = end - output->size;
        status = st5_stream_code(context->library, &job->buffers, job->action);
        output->size = end - job->buffers.out_size;
    } while (status == ST5_OK && job->buffers.state == ST5_NEEDS_ROOM &&
             output->size < job->most_output);
    return status;
}

/* A signal waits for the write, so that it is whole, and so that a handler may write too. */
static bool write_whole(context_object *context, const void *bytes, size_t size)
{
    coding job = {{.in = bytes, .in_size = size}, ST5_RUN, SIZE_MAX};
    return run_call(context, (call){.run = run_coding, .arguments = &job, .defers_signals = true});
}

static bool write_gathered(context_object *context)
{
    const size_t size = context->input.size;
    context->input.size = 0;
    return size == 0 || write_whole(context, context->input.bytes, size);
}

PyObject *code(context_object *context, PyObject *arguments)
{
    Py_buffer in;
    int action;
    Py_ssize_t most_output = -1;
    if (!PyArg_ParseTuple(arguments, "y*i|n", &in, &action, &most_output))
        return NULL;
    coding job = {{.in = in.buf, .in_size = (size_t)in.len},
                  action,
                  most_output < 0 ? SIZE_MAX : (size_t)most_output};
    const bool is_ok =
        write_gathered(context) && run_call(context, (call){.run = run_coding, .arguments = &job});
    PyBuffer_Release(&in);
    return is_ok ? Py_BuildValue("in", (int)job.buffers.state, (Py_ssize_t)job.buffers.in_size)
                 : NULL;
}

PyObject *write_stream(context_object *context, PyObject *data)
{
    Py_buffer in;
    if (PyObject_GetBuffer(data, &in, PyBUF_SIMPLE) != 0)
        return NULL;
    const size_t size = (size_t)in.len;
    const bool is_ok = (context->input.size + size <= GATHERED_BYTES &&
                        append_bytes(&context->input, in.buf, size)) ||
                       (write_gathered(context) && write_whole(context, in.buf, size));
    PyBuffer_Release(&in);
    return is_ok ? PyBool_FromLong(context->output.size > 0 || context->has_lost_output) : NULL;
}

PyObject *take_output(context_object *context, PyObject *arguments)
{
    (void)arguments;
    return take_bytes(&context->output);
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
    if (context->is_delivering) /* a signal handler's output must wait for its turn */
        return Py_NewRef(Py_True);
    context->is_delivering = true;
    PyObject *rest = take_bytes(&context->output);
    while (rest && PyBytes_Size(rest) > 0)
        rest = write_some(write, is_raw, rest);
    context->is_delivering = false;
    context->has_lost_output = !rest;
    Py_XDECREF(rest);
    return context->has_lost_output ? NULL : Py_NewRef(Py_True);
}
