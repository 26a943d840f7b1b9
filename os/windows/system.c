/* The small interfaces that the library needs. */
#include "os/clock.h"
#include "os/error_text.h"
#include "os/fork.h"
#include "os/limits.h"
#include "os/pages.h"
#include "os/thread.h"
#include "os/windows/win32.h"

#include <malloc.h>
#include <string.h>

#define CACHE_LINE 64

double seconds_now(void)
{
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

void sleep_milliseconds(unsigned milliseconds)
{
    Sleep(milliseconds);
}

const char *error_text(int number, char *text, size_t capacity)
{
    (void)strerror_s(text, capacity, number);
    return text;
}

uint64_t process_id(void)
{
    return GetCurrentProcessId();
}

bool watch_for_fork(void (*notice)(void))
{
    (void)notice;
    return true;
}

void *allocate_pages(size_t size)
{
    return _aligned_malloc(size ? size : 1, CACHE_LINE);
}

void avoid_huge_pages(void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
}

void free_pages(void *bytes, size_t size)
{
    (void)size;
    _aligned_free(bytes);
}

bool start_thread(pthread_t *thread, void *(*body)(void *), void *argument)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    (void)pthread_attr_setstacksize(&attributes, prepare_for_thread());
    const int error = pthread_create(thread, &attributes, body, argument);
    (void)pthread_attr_destroy(&attributes);
    return error == 0;
}

bool cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

/* A container is a job. */
system_limits find_system_limits(const char *root)
{
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    DWORD_PTR allowed = 0;
    DWORD_PTR all = 0;
    (void)root;
    GlobalMemoryStatusEx(&memory);
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL);
    system_limits limits = {allowed != all
                                ? (uint32_t)__builtin_popcountll(allowed)
                                : min(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), MAX_THREADS),
                            memory.ullTotalPhys};
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY)
        limits.memory = min(limits.memory, job.JobMemoryLimit);
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_PROCESS_MEMORY)
        limits.memory = min(limits.memory, job.ProcessMemoryLimit);
    return limits;
}
