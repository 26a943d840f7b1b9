/* Bytes that wait between Python and the library. */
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

bool append_bytes(byte_queue *queue, const void *bytes, size_t size)
{
    if (!reserve_bytes(queue, size))
        return false;
    if (size > 0)
        memcpy(queue->bytes + queue->size, bytes, size);
    queue->size += size;
    return true;
}

PyObject *take_bytes(byte_queue *queue)
{
    PyObject *bytes = PyBytes_FromStringAndSize(queue->bytes, (Py_ssize_t)queue->size);
    if (bytes)
        queue->size = 0;
    return bytes;
}
