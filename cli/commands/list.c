#include "cli/commands/list.h"

#include "cli/convert/convert.h"
#include "cli/report/messages.h"
#include "cli/report/text.h"
#include "os/limits.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Text that is printed only if the whole archive is sound. */
typedef struct draft {
    char *bytes;
    size_t size;
    size_t capacity;
    bool is_cut; /* for lack of memory */
} draft;

typedef struct listing {
    const options *options;
    st5_info info;
    draft recipes; /* each once, with a null byte after it */
    draft segments;
    bool has_streams; /* the last segment's format has */
} listing;

/* A field of a table, which can be an argument of printf(). */
typedef struct cell {
    char text[64];
} cell;

static bool has_listed;

__attribute__((format(printf, 2, 3))) static void append(draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (draft->size + length >= draft->capacity) {
        char *larger = realloc(draft->bytes, 2 * (draft->size + length + 1));
        draft->is_cut = draft->is_cut || !larger;
        if (!larger)
            return;
        draft->bytes = larger;
        draft->capacity = 2 * (draft->size + length + 1);
    }
    va_start(arguments, format);
    draft->size += (size_t)vsnprintf(draft->bytes + draft->size, length + 1, format, arguments);
    va_end(arguments);
}

/* In the largest unit that keeps it exact, so that -b takes it back. */
static cell size_cell(uint64_t size)
{
    cell cell;
    const char *unit = " KMG";
    for (; size > 0 && size % 1024 == 0 && unit[1]; size /= 1024)
        unit++;
    (void)snprintf(cell.text, sizeof cell.text, "%8" PRIu64 "%c", size, *unit);
    return cell;
}

static cell ratio_cell(uint64_t archive, uint64_t content)
{
    cell cell = {"-"};
    if (content)
        (void)snprintf(cell.text, sizeof cell.text, "%.1f%%",
                       100 * (double)archive / (double)content);
    return cell;
}

/* The first, if `recipe` is NULL. NULL after the last. */
static const char *next_recipe(const listing *list, const char *recipe)
{
    const size_t offset = recipe ? (size_t)(recipe - list->recipes.bytes) + strlen(recipe) + 1 : 0;
    return offset < list->recipes.size ? list->recipes.bytes + offset : NULL;
}

static void note_recipe(listing *list, const char *recipe)
{
    for (const char *known = NULL; (known = next_recipe(list, known));)
        if (strcmp(known, recipe) == 0)
            return;
    append(&list->recipes, "%s%c", recipe, '\0');
}

/* A recipe is the library's own words, which need no escapes. */
static void note_segment(void *user, const st5_segment_info *segment)
{
    listing *list = user;
    note_recipe(list, segment->recipe);
    list->has_streams = segment->format >= 3;
    if (list->options->is_verbose && list->options->prints_json)
        append(&list->segments,
               "%s\n    {\"frame\": %" PRIu64 ", \"format\": %" PRIu64
               ", \"archive_offset\": %" PRIu64 ", \"archive_size\": %" PRIu64
               ", \"content_offset\": %" PRIu64 ", \"content_size\": %" PRIu64
               ", \"block_size\": %" PRIu64 ", \"recipe\": \"%s\", \"streams\": [",
               list->segments.size ? "]}," : "", segment->frame, segment->format,
               segment->archive_offset, segment->archive_size, segment->content_offset,
               segment->content_size, segment->block_size, segment->recipe);
    else if (list->options->is_verbose)
        append(&list->segments,
               "%14" PRIu64 " %14" PRIu64 " %8s %14" PRIu64 " %14" PRIu64 " %6" PRIu64 " %6" PRIu64
               " %s  %s\n",
               segment->archive_size, segment->content_size,
               ratio_cell(segment->archive_size, segment->content_size).text,
               segment->archive_offset, segment->content_offset, segment->frame, segment->format,
               size_cell(segment->block_size).text, segment->recipe);
}

static void note_chain(void *user, const st5_chain_info *stream)
{
    listing *list = user;
    draft *text = &list->segments;
    if (list->options->prints_json)
        append(text,
               "%s\n      {\"size\": %" PRIu64 ", \"archive_size\": %" PRIu64
               ", \"chain\": \"%s\"}",
               text->size && text->bytes[text->size - 1] == '}' ? "," : "", stream->size,
               stream->archive_size, stream->chain);
    else if (list->has_streams)
        append(text, "%14" PRIu64 " %14" PRIu64 " %8s  - %s\n", stream->archive_size, stream->size,
               ratio_cell(stream->archive_size, stream->size).text, stream->chain);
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
    (void)printf("%14" PRIu64 " %14" PRIu64 " %8s %-11s %6" PRIu64 " %8" PRIu64 " %s %s  ",
                 info->archive_size, info->content_size,
                 ratio_cell(info->archive_size, info->content_size).text, kind_of(info),
                 info->frames, info->segments, size_cell(info->block_size).text,
                 size_cell((info->memory_needed + MIB - 1) / MIB * MIB).text);
    int width = list->recipes.size ? 0 : printf("-");
    for (const char *recipe = NULL; (recipe = next_recipe(list, recipe));)
        width += printf("%s%s", width ? "," : "", recipe);
    (void)printf("%*s  ", width < RECIPES_WIDTH ? RECIPES_WIDTH - width : 0, "");
    print_safely(stdout, name);
    (void)putchar('\n');
    if (list->segments.size)
        (void)printf("\n%14s %14s %8s %14s %14s %6s %6s %9s  %s\n%s", "segment", "original",
                     "ratio", "position", "offset", "frame", "format", "block", "recipe",
                     list->segments.bytes);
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
    for (const char *recipe = NULL; (recipe = next_recipe(list, recipe));)
        (void)printf("%s\"%s\"", recipe == list->recipes.bytes ? "" : ", ", recipe);
    if (list->options->is_verbose)
        (void)printf("], \"segment_list\": [%s%s", list->segments.size ? list->segments.bytes : "",
                     list->segments.size ? "]}" : "");
    (void)fputs("]}", stdout);
}

bool list_archive(const job *job)
{
    listing list = {.options = job->options};
    st5_set_segment_visitor(job->context, note_segment, &list);
    st5_set_chain_visitor(job->context, job->options->is_verbose ? note_chain : NULL, &list);
    const st5_status status =
        st5_inspect_fd(job->context, job->input.descriptor, &list.info, sizeof list.info);
    const bool ok =
        check_status(job, status) && (!(list.recipes.is_cut || list.segments.is_cut) ||
                                      refuse(job->input.name, st5_status_text(ST5_ERROR_MEMORY)));
    st5_set_segment_visitor(job->context, NULL, NULL);
    st5_set_chain_visitor(job->context, NULL, NULL);
    if (ok) {
        (job->options->prints_json ? print_object : print_row)(&list, job->input.name);
        has_listed = true;
    }
    free(list.recipes.bytes);
    free(list.segments.bytes);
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

bool list_memory(const st5_context *context)
{
    return printf("Memory that the process may use: %" PRIu64 " MiB\n"
                  "Memory that st5 plans with: %" PRIu64 " MiB\n",
                  find_system_limits("").memory / MIB, st5_memory_budget(context) / MIB) > 0;
}
