/* The OpenCL loader, opened when first needed, so that the host works where it is not installed. */
#ifndef ST5_OPENCL_LOADER_H
#define ST5_OPENCL_LOADER_H

#include "base/failure.h"
#include "st5_opencl.h"

/* Fills the table. Call it before any OpenCL call; discovering or adopting a device does. */
bool load_opencl(failure *failure);

/* True in a child that was forked after load_opencl(). The driver's threads are gone there, and
 * its locks and ours may be held for ever, so nothing may be called, not even a release. */
bool is_opencl_forbidden(void);

#define OPENCL_CALLS(X)                                                                            \
    X(clBuildProgram)                                                                              \
    X(clCreateBuffer)                                                                              \
    X(clCreateCommandQueue)                                                                        \
    X(clCreateContext)                                                                             \
    X(clCreateImage)                                                                               \
    X(clCreateKernel)                                                                              \
    X(clCreateKernelsInProgram)                                                                    \
    X(clCreateProgramWithSource)                                                                   \
    X(clEnqueueCopyBuffer)                                                                         \
    X(clEnqueueFillBuffer)                                                                         \
    X(clEnqueueMapBuffer)                                                                          \
    X(clEnqueueMarkerWithWaitList)                                                                 \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clEnqueueReadBuffer)                                                                         \
    X(clEnqueueUnmapMemObject)                                                                     \
    X(clEnqueueWriteBuffer)                                                                        \
    X(clFinish)                                                                                    \
    X(clFlush)                                                                                     \
    X(clGetCommandQueueInfo)                                                                       \
    X(clGetDeviceIDs)                                                                              \
    X(clGetDeviceInfo)                                                                             \
    X(clGetEventInfo)                                                                              \
    X(clGetKernelInfo)                                                                             \
    X(clGetKernelWorkGroupInfo)                                                                    \
    X(clGetMemObjectInfo)                                                                          \
    X(clGetPlatformIDs)                                                                            \
    X(clGetPlatformInfo)                                                                           \
    X(clGetProgramBuildInfo)                                                                       \
    X(clReleaseCommandQueue)                                                                       \
    X(clReleaseContext)                                                                            \
    X(clReleaseEvent)                                                                              \
    X(clReleaseKernel)                                                                             \
    X(clReleaseMemObject)                                                                          \
    X(clReleaseProgram)                                                                            \
    X(clRetainCommandQueue)                                                                        \
    X(clRetainContext)                                                                             \
    X(clRetainMemObject)                                                                           \
    X(clSetKernelArg)

typedef struct opencl_calls {
#define DECLARE_CALL(name) __typeof__(name) *(name);
    OPENCL_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
} opencl_calls;

/* Tests replace entries to play a faulty driver. */
extern opencl_calls opencl_table;

#define clBuildProgram(...) (opencl_table.clBuildProgram)(__VA_ARGS__)
#define clCreateBuffer(...) (opencl_table.clCreateBuffer)(__VA_ARGS__)
#define clCreateCommandQueue(...) (opencl_table.clCreateCommandQueue)(__VA_ARGS__)
#define clCreateContext(...) (opencl_table.clCreateContext)(__VA_ARGS__)
#define clCreateImage(...) (opencl_table.clCreateImage)(__VA_ARGS__)
#define clCreateKernel(...) (opencl_table.clCreateKernel)(__VA_ARGS__)
#define clCreateKernelsInProgram(...) (opencl_table.clCreateKernelsInProgram)(__VA_ARGS__)
#define clCreateProgramWithSource(...) (opencl_table.clCreateProgramWithSource)(__VA_ARGS__)
#define clEnqueueCopyBuffer(...) (opencl_table.clEnqueueCopyBuffer)(__VA_ARGS__)
#define clEnqueueFillBuffer(...) (opencl_table.clEnqueueFillBuffer)(__VA_ARGS__)
#define clEnqueueMapBuffer(...) (opencl_table.clEnqueueMapBuffer)(__VA_ARGS__)
#define clEnqueueMarkerWithWaitList(...) (opencl_table.clEnqueueMarkerWithWaitList)(__VA_ARGS__)
#define clEnqueueNDRangeKernel(...) (opencl_table.clEnqueueNDRangeKernel)(__VA_ARGS__)
#define clEnqueueReadBuffer(...) (opencl_table.clEnqueueReadBuffer)(__VA_ARGS__)
#define clEnqueueUnmapMemObject(...) (opencl_table.clEnqueueUnmapMemObject)(__VA_ARGS__)
#define clEnqueueWriteBuffer(...) (opencl_table.clEnqueueWriteBuffer)(__VA_ARGS__)
#define clFinish(...) (opencl_table.clFinish)(__VA_ARGS__)
#define clFlush(...) (opencl_table.clFlush)(__VA_ARGS__)
#define clGetCommandQueueInfo(...) (opencl_table.clGetCommandQueueInfo)(__VA_ARGS__)
#define clGetDeviceIDs(...) (opencl_table.clGetDeviceIDs)(__VA_ARGS__)
#define clGetDeviceInfo(...) (opencl_table.clGetDeviceInfo)(__VA_ARGS__)
#define clGetEventInfo(...) (opencl_table.clGetEventInfo)(__VA_ARGS__)
#define clGetKernelInfo(...) (opencl_table.clGetKernelInfo)(__VA_ARGS__)
#define clGetKernelWorkGroupInfo(...) (opencl_table.clGetKernelWorkGroupInfo)(__VA_ARGS__)
#define clGetMemObjectInfo(...) (opencl_table.clGetMemObjectInfo)(__VA_ARGS__)
#define clGetPlatformIDs(...) (opencl_table.clGetPlatformIDs)(__VA_ARGS__)
#define clGetPlatformInfo(...) (opencl_table.clGetPlatformInfo)(__VA_ARGS__)
#define clGetProgramBuildInfo(...) (opencl_table.clGetProgramBuildInfo)(__VA_ARGS__)
#define clReleaseCommandQueue(...) (opencl_table.clReleaseCommandQueue)(__VA_ARGS__)
#define clReleaseContext(...) (opencl_table.clReleaseContext)(__VA_ARGS__)
#define clReleaseEvent(...) (opencl_table.clReleaseEvent)(__VA_ARGS__)
#define clReleaseKernel(...) (opencl_table.clReleaseKernel)(__VA_ARGS__)
#define clReleaseMemObject(...) (opencl_table.clReleaseMemObject)(__VA_ARGS__)
#define clReleaseProgram(...) (opencl_table.clReleaseProgram)(__VA_ARGS__)
#define clRetainCommandQueue(...) (opencl_table.clRetainCommandQueue)(__VA_ARGS__)
#define clRetainContext(...) (opencl_table.clRetainContext)(__VA_ARGS__)
#define clRetainMemObject(...) (opencl_table.clRetainMemObject)(__VA_ARGS__)
#define clSetKernelArg(...) (opencl_table.clSetKernelArg)(__VA_ARGS__)

#endif
