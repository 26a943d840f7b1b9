/* Running one library call without the GIL, and its callbacks, which take the GIL back. */
#include "native.h"

static atomic_ulong main_thread;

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

bool run_call(context_object *context, call call)
{
    if (atomic_exchange(&context->is_in_call, true))
        return raise_error(ST5_ERROR_ARGUMENT, "the file is in use by another call");
    context->call = call;
    context->thread_state = PyEval_SaveThread();
    const st5_status status = call.run(context, call.arguments);
    PyEval_RestoreThread(context->thread_state);
    const bool is_ok = !PyErr_Occurred() && check_status(context, status);
    context->is_in_call = false;
    return is_ok;
}

PyObject *set_main_thread(PyObject *module, PyObject *identifier)
{
    (void)module;
    main_thread = PyLong_AsUnsignedLong(identifier);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

/* Python runs signal handlers only on its main thread. Another must not even ask for the GIL: at
 * exit, that would end it here, under the library's running job. */
int check_signals(void *user)
{
    context_object *context = user;
    if (context->call.defers_signals || PyThread_get_thread_ident() != main_thread)
        return false;
    PyEval_RestoreThread(context->thread_state);
    const bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() != 0;
    context->thread_state = PyEval_SaveThread();
    return has_raised;
}

static int64_t call_read_at(PyObject *read_at, void *bytes, size_t size, uint64_t offset)
{
    PyObject *result =
        PyObject_CallFunction(read_at, "nK", (Py_ssize_t)size, (unsigned long long)offset);
    Py_buffer view;
    int64_t got = -1;
    if (result && PyObject_GetBuffer(result, &view, PyBUF_SIMPLE) == 0) {
        if ((size_t)view.len > size) {
            PyErr_SetString(PyExc_OSError, "the file's read() gave more than was asked for");
        } else {
            got = view.len;
            memcpy(bytes, view.buf, (size_t)got);
        }
        PyBuffer_Release(&view);
    }
    Py_XDECREF(result);
    return got;
}

int64_t read_from_python(void *user, void *bytes, size_t size, uint64_t offset)
{
    context_object *context = user;
    PyEval_RestoreThread(context->thread_state);
    const int64_t got =
        PyErr_Occurred() ? -1 : call_read_at(context->call.read_at, bytes, size, offset);
    context->thread_state = PyEval_SaveThread();
    errno = EIO;
    return got;
}
