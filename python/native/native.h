/* st5._native: libst5's calls as methods of Context. _native.pyi gives their signatures.
 *
 * The library's threads never enter Python. What they give is queued for the caller to take, and
 * what they ask for is fetched by the caller's thread while it waits. So a callback's exception
 * reaches the caller, and no thread is caught waiting for the GIL when the interpreter exits. */
#ifndef ST5_PYTHON_NATIVE_H
#define ST5_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <pyconfig.h>
#ifndef Py_GIL_DISABLED /* that build has no stable ABI */
#define Py_LIMITED_API 0x030B0000
#endif
#include <Python.h>

#include <errno.h>
#include <pthread.h>
#include <st5_cuda.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct byte_queue {
    char *bytes;
    size_t size;
    size_t capacity;
} byte_queue;

typedef struct read_request {
    void *bytes;
    size_t size;
    uint64_t offset;
    int64_t result;
} read_request;

typedef struct context_object {
    PyObject ob_base;
    st5_context *library;
    bool is_attached; /* to a GPU of CUDA's */

    atomic_bool is_in_call;

    /* A file's own lock guards this group. */
    st5_reader *reader;
    bool has_lost_output;
    pid_t opened_in; /* the process that opened a stream or a reader, or 0 */

    pthread_mutex_t lock; /* guards this group */
    pthread_cond_t changed;
    bool has_call_ended;
    bool is_closing;
    read_request *request; /* set by the library's thread, and cleared once answered */
    byte_queue output;
    byte_queue log;
} context_object;

/* call.c */

typedef st5_status call_fn(context_object *context, void *arguments);

typedef struct call {
    call_fn *run;
    void *arguments;
    bool is_long;      /* long enough that a signal should stop it */
    PyObject *read_at; /* answers the reader's requests, or NULL */
} call;

/* Runs the call without the GIL. Returns false, with an exception set, if it fails. */
bool run_call(context_object *context, call call);
PyObject *raise_error(st5_status status, const char *message); /* returns NULL */
bool check_status(const context_object *context, st5_status status);
bool is_long_job(uint64_t size);
bool is_inherited(const context_object *context);
st5_read_at_fn request_read;

/* queue.c */

bool append_bytes(context_object *context, byte_queue *queue, const void *bytes, size_t size);
PyObject *take_bytes(context_object *context, byte_queue *queue);

/* tensor.c */

extern PyType_Spec tensor_spec;
/* Finds a buffer's or a Tensor's bytes. The caller keeps `object` alive, and releases `view`. */
bool hold_span(PyObject *object, int flags, Py_buffer *view, st5_cuda_span *span);

/* module.c */

void free_object(PyObject *object);

/* Context's methods, in buffers.c and files.c */

typedef PyObject *method_fn(context_object *context, PyObject *arguments);
method_fn bound, content_size, convert, convert_many, convert_block;
method_fn begin_stream, write_stream, end_stream, deliver;
method_fn open_reader, load_index, read_into, list_segments, close_file;

/* Closes the reader, or abandons the stream. Call it without the GIL. */
call_fn run_close;

#endif
