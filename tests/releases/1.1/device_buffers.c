/* Compresses and restores between buffers of the caller's own OpenCL context. */
#include <st5_opencl.h>
#include <stdio.h>
#include <string.h>

#define SIZE (1 << 20)

int main(void)
{
    static char text[SIZE];
    static char restored[SIZE];
    for (size_t i = 0; i < SIZE; i++)
        text[i] = (char)('a' + i * i % 23);

    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
        return 1;
    cl_context opencl = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(opencl, device, 0, NULL);

    st5_context *context = st5_create();
    const size_t bound = st5_bound(context, SIZE);
    st5_cl_span in = {clCreateBuffer(opencl, CL_MEM_COPY_HOST_PTR, SIZE, text, NULL), 0, SIZE};
    st5_cl_span archive = {clCreateBuffer(opencl, CL_MEM_READ_WRITE, bound, NULL, NULL), 0, bound};
    st5_cl_span out = {clCreateBuffer(opencl, CL_MEM_READ_WRITE, SIZE, NULL, NULL), 0, SIZE};
    st5_status status = st5_cl_attach(context, queue);
    if (status == ST5_OK)
        status = st5_cl_compress(context, in, archive, &archive.size);
    /* st5_cl_decompress() would do for one. A batch takes any number. */
    st5_cl_item items[] = {{.in = archive, .out = out}};
    if (status != ST5_OK || st5_cl_batch(context, ST5_DECOMPRESS, items, 1) != ST5_OK)
        (void)fprintf(stderr, "%s\n", st5_error_detail(context));
    else if (clEnqueueReadBuffer(queue, out.buffer, CL_TRUE, 0, SIZE, restored, 0, NULL, NULL) ==
             CL_SUCCESS)
        printf("%d bytes became %zu\n", SIZE, archive.size);

    st5_destroy(context);
    clReleaseMemObject(in.buffer);
    clReleaseMemObject(archive.buffer);
    clReleaseMemObject(out.buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(opencl);
    return memcmp(text, restored, SIZE) != 0;
}
