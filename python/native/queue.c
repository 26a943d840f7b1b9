/* Bytes that the library's threads leave for the caller. */
#include "native.h"

bool append_bytes(context_object *context, byte_queue *queue, const void *bytes, size_t size)
{
    if (size == 0)
        return true;
    pthread_mutex_lock(&context->lock);
    if (size > queue->capacity - queue->size) {
        const size_t capacity = queue->size * 2 + size;
        char *grown = realloc(queue->bytes, capacity);
        if (grown)
            *queue = (byte_queue){grown, queue->size, capacity};
    }
    const bool fits = size <= queue->capacity - queue->size;
    if (fits) {
        memcpy(queue->bytes + queue->size, bytes, size);
        queue->size += size;
    }
    pthread_mutex_unlock(&context->lock);
    return fits;
}

PyObject *take_bytes(context_object *context, byte_queue *queue)
{
    pthread_mutex_lock(&context->lock);
    PyObject *bytes = PyBytes_FromStringAndSize(queue->bytes, (Py_ssize_t)queue->size);
    if (bytes)
        queue->size = 0;
    pthread_mutex_unlock(&context->lock);
    return bytes;
}
