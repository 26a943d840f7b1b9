/* Tensor: the bytes of a DLPack capsule. On the host, they are also a buffer. */
#include "native.h"

#include <structmember.h>

/* DLPack's ABI, version 1. */
typedef struct dl_tensor {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t rank;
    uint8_t type_code;
    uint8_t bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* in items; NULL means C order */
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_versioned_tensor {
    uint32_t major_version;
    uint32_t minor_version;
    void *manager;
    void (*deleter)(struct dl_versioned_tensor *);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned_tensor;

/* The start of DLPackExchangeAPI, a producer's table of C functions. */
typedef struct dl_exchange {
    uint32_t major_version;
    uint32_t minor_version;
    void *earlier_version;
    void (*allocate)(void);
    int (*export_unordered)(void *array, dl_versioned_tensor **exported);
} dl_exchange;

enum { DL_READ_ONLY = 1, DL_IS_COPIED = 2 };

typedef struct tensor_object {
    PyObject ob_base;
    PyObject *capsule; /* never marked as used, so that its own destructor frees the array */
    void *bytes;
    Py_ssize_t size;
    Py_ssize_t item_size;
    Py_ssize_t row_items;
    int type_code;
    int gpu; /* CUDA's number, or -1 for the host */
    char is_read_only;
} tensor_object;

static const dl_tensor *open_capsule(PyObject *capsule, uint64_t *flags)
{
    if (!PyCapsule_IsValid(capsule, "dltensor_versioned"))
        return PyCapsule_GetPointer(capsule, "dltensor");
    const dl_versioned_tensor *versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (versioned->major_version != 1) {
        PyErr_SetString(PyExc_BufferError, "the array's version of DLPack is not 1");
        return NULL;
    }
    *flags = versioned->flags;
    return &versioned->tensor;
}

static void free_capsule(PyObject *capsule)
{
    dl_versioned_tensor *exported = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (exported->deleter)
        exported->deleter(exported);
}

PyObject *export_unordered(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *table;
    PyObject *array;
    if (!PyArg_ParseTuple(arguments, "OO", &table, &array))
        return NULL;
    const dl_exchange *exchange = PyCapsule_IsValid(table, "dlpack_exchange_api")
                                      ? PyCapsule_GetPointer(table, "dlpack_exchange_api")
                                      : NULL;
    if (!exchange || exchange->major_version != 1)
        return Py_NewRef(Py_None);
    dl_versioned_tensor *exported;
    if (exchange->export_unordered(array, &exported) != 0)
        return NULL;
    const dl_tensor *tensor = &exported->tensor;
    return Py_BuildValue("N(ii)", PyCapsule_New(exported, "dltensor_versioned", free_capsule),
                         tensor->device_type, tensor->device_id);
}

/* Returns -1 unless the items lie side by side, in C order. */
static int64_t count_items(const dl_tensor *array)
{
    int64_t count = 1;
    bool is_contiguous = true;
    for (int32_t axis = array->rank - 1; axis >= 0; axis--) {
        if (array->strides && array->shape[axis] > 1 && array->strides[axis] != count)
            is_contiguous = false;
        count *= array->shape[axis];
    }
    return is_contiguous || count == 0 ? count : -1;
}

static PyObject *new_tensor(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)keywords;
    PyObject *capsule;
    int gpu;
    uint64_t flags = 0;
    const dl_tensor *array =
        PyArg_ParseTuple(arguments, "Oi", &capsule, &gpu) ? open_capsule(capsule, &flags) : NULL;
    if (!array)
        return NULL;
    const int64_t count = count_items(array);
    const int item_bits = array->bits * array->lanes;
    if (count < 0)
        return raise_error(ST5_ERROR_ARGUMENT, "the array must be contiguous, in C order");
    if (item_bits % CHAR_BIT)
        return raise_error(ST5_ERROR_ARGUMENT, "the array's items must be whole bytes");
    tensor_object *tensor = (tensor_object *)PyType_GenericAlloc(type, 0);
    if (!tensor)
        return NULL;
    tensor->capsule = Py_NewRef(capsule);
    tensor->bytes = count ? (char *)array->data + array->byte_offset : NULL;
    tensor->item_size = item_bits / CHAR_BIT;
    tensor->size = count * tensor->item_size;
    tensor->row_items = array->rank > 1 ? array->shape[array->rank - 1] : 0;
    tensor->type_code = array->type_code;
    tensor->gpu = gpu;
    tensor->is_read_only = (char)((flags & (DL_READ_ONLY | DL_IS_COPIED)) != 0);
    return &tensor->ob_base;
}

static void free_tensor(PyObject *self)
{
    Py_XDECREF(((tensor_object *)self)->capsule);
    free_object(self);
}

static Py_ssize_t tensor_size(PyObject *self)
{
    return ((tensor_object *)self)->size;
}

static int get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    static char nothing;
    const tensor_object *tensor = (tensor_object *)self;
    if (tensor->gpu < 0)
        return PyBuffer_FillInfo(view, self, tensor->bytes ? tensor->bytes : &nothing, tensor->size,
                                 tensor->is_read_only, flags);
    view->obj = NULL;
    PyErr_SetString(PyExc_TypeError, "this call takes no array on a GPU");
    return -1;
}

bool hold_span(PyObject *object, int flags, Py_buffer *view, st5_cuda_span *span)
{
    const tensor_object *tensor = (tensor_object *)object;
    if (PyType_GetSlot(Py_TYPE(object), Py_tp_dealloc) == free_tensor && tensor->gpu >= 0) {
        *span = (st5_cuda_span){tensor->bytes, (size_t)tensor->size, false};
        *view = (Py_buffer){0};
        return true;
    }
    if (PyObject_GetBuffer(object, view, flags) != 0)
        return false;
    *span = (st5_cuda_span){view->buf, (size_t)view->len, true};
    return true;
}

static PyMemberDef members[] = {
    {"itemsize", T_PYSSIZET, offsetof(tensor_object, item_size), READONLY, NULL},
    {"row_items", T_PYSSIZET, offsetof(tensor_object, row_items), READONLY, NULL},
    {"type_code", T_INT, offsetof(tensor_object, type_code), READONLY, NULL},
    {"gpu", T_INT, offsetof(tensor_object, gpu), READONLY, NULL},
    {"readonly", T_BOOL, offsetof(tensor_object, is_read_only), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_new, new_tensor},     {Py_tp_dealloc, free_tensor},  {Py_tp_members, members},
    {Py_sq_length, tensor_size}, {Py_bf_getbuffer, get_buffer}, {0, NULL},
};

PyType_Spec tensor_spec = {"st5._native.Tensor", sizeof(tensor_object), 0, Py_TPFLAGS_DEFAULT,
                           slots};
