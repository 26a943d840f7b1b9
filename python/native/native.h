/* st5._native: libst5's calls as methods of Context. _native.pyi gives their signatures.
 *
 * Only the caller's thread enters Python, inside its own call. So a file's exception reaches the
 * caller, and none of the library's threads waits for the GIL when the interpreter exits. */
#ifndef ST5_PYTHON_NATIVE_H
#define ST5_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <pyconfig.h>
#ifndef Py_GIL_DISABLED /* that build has no stable ABI */
#define Py_LIMITED_API 0x030B0000
#endif
#include <Python.h>

#include "os/fork.h"

#include <errno.h>
#include <pthread.h>
#include <st5_cuda.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct byte_queue {
    char *bytes;
    size_t size;
    size_t capacity;
} byte_queue;

typedef struct context_object context_object;
typedef st5_status call_fn(context_object *context, void *arguments);

typedef struct call {
    call_fn *run;
    void *arguments;
    PyObject *read_at;   /* serves a reader, or NULL */
    bool defers_signals; /* until the call has ended */
} call;

struct context_object {
    PyObject ob_base;
    st5_context *library;
    bool is_attached; /* to a GPU of CUDA's */

    atomic_bool is_in_call; /* whoever set it owns the next two */
    call call;
    PyThreadState *thread_state;

    /* A file's own lock guards this group. */
    uint64_t opened_in; /* the process that opened a stream or a reader, or 0 */
    st5_reader *reader;
    byte_queue input; /* a stream's short writes */
    byte_queue output;
    bool is_delivering;
    bool has_lost_output;

    pthread_mutex_t log_lock; /* the library's threads write the log */
    byte_queue log;
};

/* call.c */

/* Runs the call without the GIL. Returns false, with an exception set, if it fails. */
bool run_call(context_object *context, call call);
PyObject *raise_error(st5_status status, const char *message); /* returns NULL */
bool check_status(const context_object *context, st5_status status);
PyObject *set_main_thread(PyObject *module, PyObject *identifier);
st5_tick_fn check_signals;
st5_read_at_fn read_from_python;

/* queue.c */

/* Makes room for at least `size` more bytes. */
bool reserve_bytes(byte_queue *queue, size_t size);
bool append_bytes(byte_queue *queue, const void *bytes, size_t size);
PyObject *take_bytes(byte_queue *queue);

/* tensor.c */

extern PyType_Spec tensor_spec;
PyObject *export_unordered(PyObject *module, PyObject *arguments);
/* Finds a buffer's or a Tensor's bytes. The caller keeps `object` alive, and releases `view`. */
bool hold_span(PyObject *object, int flags, Py_buffer *view, st5_cuda_span *span);

/* module.c */

void free_object(PyObject *object);

/* Context's methods, in buffers.c, stream.c and reader.c */

typedef PyObject *method_fn(context_object *context, PyObject *arguments);
method_fn bound, content_size, convert, convert_many, convert_block;
method_fn begin_stream, write_stream, code, take_output, deliver;
method_fn open_reader, load_index, read_into, list_segments;

#endif
