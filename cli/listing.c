#include "listing.h"

#include "messages.h"

#include <inttypes.h>

#define MIB ((uint64_t)1 << 20)

/* In the largest unit that keeps it exact, so that -b takes it back. */
static void print_size(uint64_t size)
{
    const char *unit = " KMG";
    for (; size > 0 && size % 1024 == 0 && unit[1]; size /= 1024)
        unit++;
    (void)printf(" %8" PRIu64 "%c", size, *unit);
}

bool list_archive(const conversion *job)
{
    static bool has_heading;
    st5_info info;
    if (!check_status(job, st5_inspect_fd(job->context, job->input.descriptor, &info, sizeof info)))
        return false;
    if (!has_heading)
        (void)printf("%14s %14s %8s %-11s %6s %8s %9s %9s  %s\n", "archive", "original", "ratio",
                     "kind", "frames", "segments", "block", "memory", "name");
    has_heading = true;
    char ratio[32] = "-";
    if (info.content_size)
        (void)snprintf(ratio, sizeof ratio, "%.1f%%",
                       100 * (double)info.archive_size / (double)info.content_size);
    const char *kind = info.compressed_frames == info.frames ? "compressed"
                       : info.compressed_frames              ? "mixed"
                                                             : "transformed";
    (void)printf("%14" PRIu64 " %14" PRIu64 " %8s %-11s %6" PRIu64 " %8" PRIu64, info.archive_size,
                 info.content_size, ratio, kind, info.frames, info.segments);
    print_size(info.block_size);
    print_size((info.memory_needed + MIB - 1) / MIB * MIB);
    (void)fputs("  ", stdout);
    print_safely(stdout, job->input.name);
    (void)putchar('\n');
    return true;
}

static void print_device(void *user, const st5_device_info *device)
{
    (void)user;
    (void)printf("%u\t%s\t", device->number, device->is_gpu ? "gpu" : "cpu");
    print_safely(stdout, device->name);
    (void)putchar('\t');
    print_safely(stdout, device->platform);
    (void)printf("\t%" PRIu64 " MiB\t%s\n", device->memory_bytes / MIB,
                 device->has_images ? "images" : "no images");
}

bool list_devices(st5_context *context)
{
    const bool ok = st5_list_devices(context, print_device, NULL) == ST5_OK;
    if (!ok)
        say(NULL, "%s", st5_error_detail(context));
    return ok;
}
