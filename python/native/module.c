/* The module, and the life of a Context. */
#include "native.h"

#define RECORD_BYTES 1024

/* With its zero byte. One that does not fit in memory is dropped. */
static void append_record(byte_queue *queue, const char *record)
{
    (void)append_bytes(queue, record, strlen(record) + 1);
}

static void queue_log_line(void *user, st5_log_level level, const char *line)
{
    context_object *context = user;
    char record[RECORD_BYTES];
    (void)snprintf(record, sizeof record, "%c%s", level == ST5_LOG_WARNING ? 'W' : 'I', line);
    pthread_mutex_lock(&context->log_lock);
    append_record(&context->log, record);
    pthread_mutex_unlock(&context->log_lock);
}

static PyObject *new_context(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    const char *devices;
    if (!PyArg_ParseTuple(arguments, "s", &devices))
        return NULL;
    context_object *context = (context_object *)PyType_GenericAlloc(type, 0);
    if (!context)
        return NULL;
    pthread_mutex_init(&context->log_lock, NULL);
    context->library = st5_create();
    if (!context->library) {
        PyErr_NoMemory();
    } else if (check_status(context, st5_set_devices(context->library, devices))) {
        st5_set_log(context->library, queue_log_line, context);
        st5_set_tick(context->library, check_signals, context);
        return &context->ob_base;
    }
    Py_DECREF(context);
    return NULL;
}

void free_object(PyObject *object)
{
    PyTypeObject *type = Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

static st5_status run_close(context_object *context, void *arguments)
{
    (void)arguments;
    st5_reader_close(context->reader);
    st5_stream_abort(context->library);
    st5_set_frame_end(context->library, NULL, NULL);
    free(context->input.bytes);
    free(context->output.bytes);
    context->input = context->output = (byte_queue){0};
    context->has_lost_output = false;
    context->reader = NULL;
    context->opened_in = 0;
    return ST5_OK;
}

static PyObject *close_file(context_object *context, PyObject *arguments)
{
    (void)arguments;
    if (context->is_delivering) /* so this is a signal handler, and the output is still waiting */
        return raise_error(ST5_ERROR_ARGUMENT,
                           "the archive is incomplete, since it was closed during a write");
    const call close = {.run = run_close, .defers_signals = true};
    return run_call(context, close) ? Py_NewRef(Py_None) : NULL;
}

static void destroy(context_object *context)
{
    context->call.defers_signals = true;
    PyThreadState *state = PyEval_SaveThread();
    (void)run_close(context, NULL);
    st5_destroy(context->library);
    pthread_mutex_destroy(&context->log_lock);
    free(context->log.bytes);
    PyEval_RestoreThread(state);
}

/* A context that was at work during a fork has lost its threads, so the child abandons it. */
static void free_context(PyObject *self)
{
    context_object *context = (context_object *)self;
    if (!context->is_in_call && (!context->opened_in || context->opened_in == process_id()))
        destroy(context);
    free_object(self);
}

static st5_status run_attach(context_object *context, void *arguments)
{
    const int *gpu = arguments;
    return st5_cuda_attach(context->library, *gpu, NULL);
}

static PyObject *attach(context_object *context, PyObject *arguments)
{
    int gpu;
    context->is_attached = PyArg_ParseTuple(arguments, "i", &gpu) &&
                           run_call(context, (call){.run = run_attach, .arguments = &gpu});
    return context->is_attached ? Py_NewRef(Py_None) : NULL;
}

typedef struct setting {
    int option;
    unsigned long long value;
} setting;

static st5_status run_setting(context_object *context, void *arguments)
{
    const setting *job = arguments;
    return st5_set_option(context->library, job->option, job->value);
}

static PyObject *set_option(context_object *context, PyObject *arguments)
{
    setting job;
    if (!PyArg_ParseTuple(arguments, "iK", &job.option, &job.value) ||
        !run_call(context, (call){.run = run_setting, .arguments = &job}))
        return NULL;
    return Py_NewRef(Py_None);
}

static PyObject *take_log(context_object *context, PyObject *arguments)
{
    (void)arguments;
    pthread_mutex_lock(&context->log_lock);
    PyObject *records = take_bytes(&context->log);
    pthread_mutex_unlock(&context->log_lock);
    return records;
}

static void queue_device(void *user, const st5_device_info *device)
{
    context_object *context = user;
    char line[RECORD_BYTES];
    (void)snprintf(line, sizeof line, "%u\t%d\t%llu\t%s\t%s", device->number, device->is_gpu != 0,
                   (unsigned long long)device->memory_bytes, device->name, device->platform);
    append_record(&context->output, line);
}

static st5_status run_listing(context_object *context, void *arguments)
{
    (void)arguments;
    return st5_list_devices(context->library, queue_device, context);
}

static PyObject *list_devices(context_object *context, PyObject *arguments)
{
    (void)arguments;
    const bool is_ok = run_call(context, (call){.run = run_listing});
    return is_ok ? take_bytes(&context->output) : NULL;
}

static PyMethodDef methods[] = {
    {"attach", (PyCFunction)attach, METH_VARARGS, NULL},
    {"set_option", (PyCFunction)set_option, METH_VARARGS, NULL},
    {"take_log", (PyCFunction)take_log, METH_NOARGS, NULL},
    {"list_devices", (PyCFunction)list_devices, METH_NOARGS, NULL},
    {"bound", (PyCFunction)bound, METH_VARARGS, NULL},
    {"content_size", (PyCFunction)content_size, METH_O, NULL},
    {"convert", (PyCFunction)convert, METH_VARARGS, NULL},
    {"convert_many", (PyCFunction)convert_many, METH_VARARGS, NULL},
    {"convert_block", (PyCFunction)convert_block, METH_VARARGS, NULL},
    {"begin_stream", (PyCFunction)begin_stream, METH_VARARGS, NULL},
    {"write_stream", (PyCFunction)write_stream, METH_O, NULL},
    {"code", (PyCFunction)code, METH_VARARGS, NULL},
    {"take_output", (PyCFunction)take_output, METH_NOARGS, NULL},
    {"deliver", (PyCFunction)deliver, METH_VARARGS, NULL},
    {"open_reader", (PyCFunction)open_reader, METH_VARARGS, NULL},
    {"load_index", (PyCFunction)load_index, METH_O, NULL},
    {"read_into", (PyCFunction)read_into, METH_VARARGS, NULL},
    {"list_segments", (PyCFunction)list_segments, METH_NOARGS, NULL},
    {"close_file", (PyCFunction)close_file, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot context_slots[] = {
    {Py_tp_new, new_context}, {Py_tp_dealloc, free_context}, {Py_tp_methods, methods}, {0, NULL}};

static PyType_Spec context_spec = {"st5._native.Context", sizeof(context_object), 0,
                                   Py_TPFLAGS_DEFAULT, context_slots};

static bool add_type(PyObject *module, PyType_Spec *spec)
{
    PyObject *type = PyType_FromSpec(spec);
    const bool is_added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return is_added;
}

static int fill_module(PyObject *module)
{
    if (!add_type(module, &context_spec) || !add_type(module, &tensor_spec))
        return -1;
    return PyModule_AddStringConstant(module, "version", st5_version());
}

static PyModuleDef_Slot module_slots[] = {
    {Py_mod_exec, fill_module},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyMethodDef functions[] = {{"set_main_thread", set_main_thread, METH_O, NULL},
                                  {"export_unordered", export_unordered, METH_VARARGS, NULL},
                                  {NULL, NULL, 0, NULL}};

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "st5._native", .m_methods = functions,
                             .m_slots = module_slots};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&module);
}
