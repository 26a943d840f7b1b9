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

/* The platform of NVIDIA's driver, which its containers hold without the file that tells the loader
 * of it. NULL if there is none, or if the user has chosen the drivers. */
cl_platform_id find_unlisted_platform(void);
/* A call from after OpenCL 1.2, or NULL. `place` is as below. */
void *find_later_call(cl_platform_id platform, const char *name, u32 place);

/* With each call, its place in a driver's own table, which the extension cl_khr_icd lays down. */
#define OPENCL_CALLS(X)                                                                            \
    X(clBuildProgram, 30)                                                                          \
    X(clCreateBuffer, 14)                                                                          \
    X(clCreateCommandQueue, 9)                                                                     \
    X(clCreateContext, 4)                                                                          \
    X(clCreateImage, 96)                                                                           \
    X(clCreateKernel, 34)                                                                          \
    X(clCreateKernelsInProgram, 35)                                                                \
    X(clCreateProgramWithSource, 26)                                                               \
    X(clEnqueueCopyBuffer, 50)                                                                     \
    X(clEnqueueFillBuffer, 102)                                                                    \
    X(clEnqueueMapBuffer, 56)                                                                      \
    X(clEnqueueMarkerWithWaitList, 105)                                                            \
    X(clEnqueueNDRangeKernel, 59)                                                                  \
    X(clEnqueueReadBuffer, 48)                                                                     \
    X(clEnqueueUnmapMemObject, 58)                                                                 \
    X(clEnqueueWriteBuffer, 49)                                                                    \
    X(clFinish, 47)                                                                                \
    X(clFlush, 46)                                                                                 \
    X(clGetCommandQueueInfo, 12)                                                                   \
    X(clGetDeviceIDs, 2)                                                                           \
    X(clGetDeviceInfo, 3)                                                                          \
    X(clGetEventInfo, 42)                                                                          \
    X(clGetExtensionFunctionAddressForPlatform, 107)                                               \
    X(clGetKernelInfo, 39)                                                                         \
    X(clGetKernelWorkGroupInfo, 40)                                                                \
    X(clGetMemObjectInfo, 20)                                                                      \
    X(clGetPlatformIDs, 0)                                                                         \
    X(clGetPlatformInfo, 1)                                                                        \
    X(clGetProgramBuildInfo, 33)                                                                   \
    X(clReleaseCommandQueue, 11)                                                                   \
    X(clReleaseContext, 7)                                                                         \
    X(clReleaseEvent, 44)                                                                          \
    X(clReleaseKernel, 37)                                                                         \
    X(clReleaseMemObject, 18)                                                                      \
    X(clReleaseProgram, 29)                                                                        \
    X(clRetainCommandQueue, 10)                                                                    \
    X(clRetainContext, 6)                                                                          \
    X(clRetainMemObject, 17)                                                                       \
    X(clSetKernelArg, 38)

typedef struct opencl_calls {
#define DECLARE_CALL(name, place) __typeof__(name) *(name);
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
#define clGetExtensionFunctionAddressForPlatform(...)                                              \
    (opencl_table.clGetExtensionFunctionAddressForPlatform)(__VA_ARGS__)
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
