/* Bytes that wait for Python to take them. */
#include "native.h"

bool reserve_bytes(byte_queue *queue, size_t size)
{
    if (size <= queue->capacity - queue->size)
        return true;
    const size_t capacity = queue->size * 2 + size;
    char *grown = realloc(queue->bytes, capacity);
    if (grown)
        *queue = (byte_queue){grown, queue->size, capacity};
    return grown != NULL;
}

PyObject *take_bytes(byte_queue *queue)
{
    PyObject *bytes = PyBytes_FromStringAndSize(queue->bytes, (Py_ssize_t)queue->size);
    if (bytes)
        queue->size = 0;
    return bytes;
}
