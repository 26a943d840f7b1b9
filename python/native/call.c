/* Running one library call without the GIL.
 *
 * Python runs signal handlers only on its main thread. So a long call goes to a thread of its own,
 * while the caller's thread watches for signals and answers read requests. */
#include "native.h"

#include <signal.h>
#include <sys/syscall.h>

/* A thread costs tens of microseconds, which a GPU repays from about here. */
#define LONG_JOB_BYTES (2U << 20)
#define SIGNAL_CHECK_NANOSECONDS 20000000L
#define NANOSECONDS_PER_SECOND 1000000000L

typedef struct watched_call {
    context_object *context;
    call call;
    st5_status status;
} watched_call;

bool is_long_job(uint64_t size)
{
    return size >= LONG_JOB_BYTES && syscall(SYS_gettid) == getpid();
}

bool is_inherited(const context_object *context)
{
    return context->opened_in && context->opened_in != getpid();
}

PyObject *raise_error(st5_status status, const char *message)
{
    PyObject *errors = PyImport_ImportModule("st5._errors");
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "raise_error", "iy", (int)status, message));
    Py_XDECREF(errors);
    return NULL;
}

bool check_status(const context_object *context, st5_status status)
{
    if (status == ST5_OK)
        return true;
    const char *detail = st5_error_detail(context->library);
    return raise_error(status, *detail ? detail : st5_status_text(status));
}

/* A request that the reader makes between calls, to read ahead, waits for the next call. */
int64_t request_read(void *user, void *bytes, size_t size, uint64_t offset)
{
    context_object *context = user;
    read_request request = {bytes, size, offset, -1};
    pthread_mutex_lock(&context->lock);
    context->request = &request;
    pthread_cond_broadcast(&context->changed);
    while (context->request && !context->is_closing)
        pthread_cond_wait(&context->changed, &context->lock);
    context->request = NULL;
    pthread_mutex_unlock(&context->lock);
    errno = EIO;
    return request.result;
}

static int64_t read_from_python(PyObject *read_at, const read_request *request)
{
    PyObject *result = PyObject_CallFunction(read_at, "nK", (Py_ssize_t)request->size,
                                             (unsigned long long)request->offset);
    Py_buffer view;
    int64_t size = -1;
    if (result && PyObject_GetBuffer(result, &view, PyBUF_SIMPLE) == 0) {
        if ((size_t)view.len > request->size) {
            PyErr_SetString(PyExc_OSError, "the file's read() gave more than was asked for");
        } else {
            size = view.len;
            memcpy(request->bytes, view.buf, (size_t)size);
        }
        PyBuffer_Release(&view);
    }
    Py_XDECREF(result);
    return size;
}

static void answer(context_object *context, PyObject *read_at, read_request *request)
{
    if (!PyErr_Occurred())
        request->result = read_from_python(read_at, request);
    pthread_mutex_lock(&context->lock);
    context->request = NULL;
    pthread_cond_broadcast(&context->changed);
    pthread_mutex_unlock(&context->lock);
}

static void *run_watched(void *argument)
{
    watched_call *watched = argument;
    context_object *context = watched->context;
    watched->status = watched->call.run(context, watched->call.arguments);
    pthread_mutex_lock(&context->lock);
    context->has_call_ended = true;
    pthread_cond_broadcast(&context->changed);
    pthread_mutex_unlock(&context->lock);
    return NULL;
}

static bool start_watched(pthread_t *thread, watched_call *watched)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const int error = pthread_create(thread, NULL, run_watched, watched);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error == 0;
}

/* Waits a little, and returns whether the call goes on. */
static bool wait_for_news(context_object *context, read_request **request)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_nsec += SIGNAL_CHECK_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / NANOSECONDS_PER_SECOND;
    deadline.tv_nsec %= NANOSECONDS_PER_SECOND;

    PyThreadState *state = PyEval_SaveThread();
    pthread_mutex_lock(&context->lock);
    if (!context->has_call_ended && !context->request)
        (void)pthread_cond_timedwait(&context->changed, &context->lock, &deadline);
    const bool goes_on = !context->has_call_ended;
    *request = context->request;
    pthread_mutex_unlock(&context->lock);
    PyEval_RestoreThread(state);
    return goes_on;
}

static bool run_and_watch(context_object *context, call call)
{
    watched_call watched = {context, call, ST5_OK};
    pthread_t thread;
    context->has_call_ended = false;
    if (!start_watched(&thread, &watched))
        return raise_error(ST5_ERROR_MEMORY, "cannot start a thread");
    for (read_request *request; wait_for_news(context, &request);) {
        if (!PyErr_Occurred())
            (void)PyErr_CheckSignals();
        if (request)
            answer(context, call.read_at, request);
        /* Each time round, since a cancel that comes before the call has begun does nothing. */
        if (PyErr_Occurred())
            st5_cancel(context->library);
    }
    pthread_join(thread, NULL);
    return !PyErr_Occurred() && check_status(context, watched.status);
}

static bool run_here(context_object *context, call call)
{
    PyThreadState *state = PyEval_SaveThread();
    const st5_status status = call.run(context, call.arguments);
    PyEval_RestoreThread(state);
    return check_status(context, status);
}

bool run_call(context_object *context, call call)
{
    if (is_inherited(context))
        return raise_error(ST5_ERROR_ARGUMENT, "the file was opened before a fork");
    if (atomic_exchange(&context->is_in_call, true))
        return raise_error(ST5_ERROR_ARGUMENT, "the file is in use by another call");
    const bool is_ok =
        call.is_long || call.read_at ? run_and_watch(context, call) : run_here(context, call);
    context->is_in_call = false;
    return is_ok;
}
