#include "listing.h"

#include "messages.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct listing {
    const options *options;
    st5_info info;
    FILE *recipes; /* each once, with a null byte after it */
    char *recipe_bytes;
    size_t recipe_size;
    FILE *segments; /* their text, which is printed only if the whole archive is sound */
    char *segment_text;
    size_t segment_size;
    uint64_t segment_count;
} listing;

static bool has_listed;

/* In the largest unit that keeps it exact, so that -b takes it back. */
static void print_size(FILE *stream, uint64_t size)
{
    const char *unit = " KMG";
    for (; size > 0 && size % 1024 == 0 && unit[1]; size /= 1024)
        unit++;
    (void)fprintf(stream, " %8" PRIu64 "%c", size, *unit);
}

static void print_sizes(FILE *stream, uint64_t archive, uint64_t content)
{
    char ratio[32] = "-";
    if (content)
        (void)snprintf(ratio, sizeof ratio, "%.1f%%", 100 * (double)archive / (double)content);
    (void)fprintf(stream, "%14" PRIu64 " %14" PRIu64 " %8s", archive, content, ratio);
}

/* The first, if `recipe` is NULL. NULL after the last. */
static const char *next_recipe(const listing *list, const char *recipe)
{
    const size_t offset = recipe ? (size_t)(recipe - list->recipe_bytes) + strlen(recipe) + 1 : 0;
    return offset < list->recipe_size ? list->recipe_bytes + offset : NULL;
}

static void note_recipe(listing *list, const char *recipe)
{
    for (const char *known = NULL; (known = next_recipe(list, known));)
        if (strcmp(known, recipe) == 0)
            return;
    (void)fwrite(recipe, 1, strlen(recipe) + 1, list->recipes);
    (void)fflush(list->recipes);
}

static void note_segment(void *user, const st5_segment_info *segment)
{
    listing *list = user;
    FILE *text = list->segments;
    note_recipe(list, segment->recipe);
    if (!list->options->is_verbose)
        return;
    if (list->options->prints_json) {
        (void)fprintf(text,
                      "%s\n    {\"frame\": %" PRIu64 ", \"format\": %" PRIu64
                      ", \"archive_offset\": %" PRIu64 ", \"archive_size\": %" PRIu64
                      ", \"content_offset\": %" PRIu64 ", \"content_size\": %" PRIu64
                      ", \"block_size\": %" PRIu64 ", \"recipe\": ",
                      list->segment_count ? "," : "", segment->frame, segment->format,
                      segment->archive_offset, segment->archive_size, segment->content_offset,
                      segment->content_size, segment->block_size);
        (void)print_json_string(text, segment->recipe);
        (void)fputc('}', text);
    } else {
        print_sizes(text, segment->archive_size, segment->content_size);
        (void)fprintf(text, " %14" PRIu64 " %14" PRIu64 " %6" PRIu64 " %6" PRIu64,
                      segment->archive_offset, segment->content_offset, segment->frame,
                      segment->format);
        print_size(text, segment->block_size);
        (void)fprintf(text, "  %s\n", segment->recipe);
    }
    list->segment_count++;
}

static const char *kind_of(const st5_info *info)
{
    return info->compressed_frames == info->frames ? "compressed"
           : info->compressed_frames               ? "mixed"
                                                   : "transformed";
}

static void print_row(const listing *list, const char *name)
{
    enum { RECIPES_WIDTH = 28 };
    const st5_info *info = &list->info;
    if (!has_listed || list->options->is_verbose)
        (void)printf("%s%14s %14s %8s %-11s %6s %8s %9s %9s  %-*s  %s\n", has_listed ? "\n" : "",
                     "archive", "original", "ratio", "kind", "frames", "segments", "block",
                     "memory", RECIPES_WIDTH, "recipes", "name");
    print_sizes(stdout, info->archive_size, info->content_size);
    (void)printf(" %-11s %6" PRIu64 " %8" PRIu64, kind_of(info), info->frames, info->segments);
    print_size(stdout, info->block_size);
    print_size(stdout, (info->memory_needed + MIB - 1) / MIB * MIB);
    (void)fputs("  ", stdout);
    int width = list->recipe_size ? 0 : printf("-");
    for (const char *recipe = NULL; (recipe = next_recipe(list, recipe));)
        width += printf("%s%s", width ? "," : "", recipe);
    (void)printf("%*s  ", width < RECIPES_WIDTH ? RECIPES_WIDTH - width : 0, "");
    print_safely(stdout, name);
    (void)putchar('\n');
    if (list->segment_count)
        (void)printf("\n%14s %14s %8s %14s %14s %6s %6s %9s  %s\n%s", "segment", "original",
                     "ratio", "position", "offset", "frame", "format", "block", "recipe",
                     list->segment_text);
}

static void print_object(const listing *list, const char *name)
{
    const st5_info *info = &list->info;
    (void)printf("%s\n  {\"name\": ", has_listed ? "," : "[");
    if (!print_json_string(stdout, name)) {
        (void)fputs(", \"name_hex\": \"", stdout);
        for (const char *byte = name; *byte; byte++)
            (void)printf("%02x", (unsigned char)*byte);
        (void)putchar('"');
    }
    (void)printf(", \"kind\": \"%s\", \"archive_size\": %" PRIu64 ", \"content_size\": %" PRIu64
                 ", \"frames\": %" PRIu64 ", \"segments\": %" PRIu64 ", \"block_size\": %" PRIu64
                 ", \"segment_size\": %" PRIu64 ", \"memory_needed\": %" PRIu64 ", \"recipes\": [",
                 kind_of(info), info->archive_size, info->content_size, info->frames,
                 info->segments, info->block_size, info->segment_size, info->memory_needed);
    for (const char *recipe = NULL; (recipe = next_recipe(list, recipe));) {
        (void)fputs(recipe == list->recipe_bytes ? "" : ", ", stdout);
        (void)print_json_string(stdout, recipe);
    }
    if (list->options->is_verbose)
        (void)printf("], \"segment_list\": [%s", list->segment_text);
    (void)fputs("]}", stdout);
}

static bool close_text(FILE *stream)
{
    const bool is_whole = stream && !ferror(stream);
    return stream && fclose(stream) == 0 && is_whole;
}

bool list_archive(const conversion *job)
{
    listing list = {.options = job->options};
    list.recipes = open_memstream(&list.recipe_bytes, &list.recipe_size);
    list.segments = open_memstream(&list.segment_text, &list.segment_size);
    st5_status status = ST5_OK;
    if (list.recipes && list.segments) {
        st5_set_segment_visitor(job->context, note_segment, &list);
        status = st5_inspect_fd(job->context, job->input.descriptor, &list.info, sizeof list.info);
    }
    bool ok = check_status(job, status);
    st5_set_segment_visitor(job->context, NULL, NULL);
    const bool has_recipes = close_text(list.recipes);
    const bool has_segments = close_text(list.segments);
    ok = ok && ((has_recipes && has_segments) || say_errno(job->input.name, "list"));
    if (ok) {
        (job->options->prints_json ? print_object : print_row)(&list, job->input.name);
        has_listed = true;
    }
    free(list.recipe_bytes);
    free(list.segment_text);
    return ok;
}

void end_listing(const options *options)
{
    if (options->prints_json)
        (void)puts(has_listed ? "\n]" : "[]");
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
