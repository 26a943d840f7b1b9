/* Makes C of the kernels. It runs on the machine that builds, under make and under CMake.
 *
 *   generate source OUT FOLDER    program.cl as a list of strings, with each #include expanded once
 *   generate list OUT IN...       a macro call for each kernel
 *   generate launchers OUT IN...  a typed function for each, so that each is declared only once
 *
 * Each IN is program.cl, preprocessed for a shape. The first is the one that the host runs. */
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAMES 1024
#define MAX_PARAMETERS 32
#define NAME_BYTES 128
#define PRINT(...) ((void)fprintf(out, __VA_ARGS__))

typedef struct parameter {
    enum { VALUE, BUFFER, IMAGE } kind;
    char name[NAME_BYTES];
} parameter;

/* A kernel, or a file that has been expanded. */
typedef struct entry {
    char name[NAME_BYTES];
    int count;
    parameter parameters[MAX_PARAMETERS];
} entry;

static FILE *out;
static entry seen[MAX_NAMES];
static int seen_count;

static _Noreturn void die(const char *subject, const char *problem)
{
    (void)fprintf(stderr, "generate: %s %s\n", subject, problem);
    exit(EXIT_FAILURE);
}

static char *read_text(const char *path)
{
    FILE *file = fopen(path, "rb");
    const long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *text = size < 0 ? NULL : calloc((size_t)size + 1, 1);
    if (!text || fseek(file, 0, SEEK_SET) != 0 ||
        fread(text, 1, (size_t)size, file) != (size_t)size || fclose(file) != 0)
        die(path, "cannot be read");
    return text;
}

/* Returns the earlier one of that name, or else remembers this one. */
static const entry *note(const entry *fresh)
{
    for (int i = 0; i < seen_count; i++)
        if (strcmp(seen[i].name, fresh->name) == 0)
            return &seen[i];
    if (seen_count == MAX_NAMES)
        die(fresh->name, "is one name too many");
    seen[seen_count++] = *fresh;
    return NULL;
}

static void copy_name(char name[NAME_BYTES], const char *start, size_t length)
{
    (void)snprintf(name, NAME_BYTES, "%.*s", (int)length, start);
}

static void print_line_mark(int number, const char *name)
{
    PRINT("\"#line %d \\\"%s\\\"\\n\",\n", number, name);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void print_source(const char *folder, const char *name, size_t length)
{
    static const char directive[] = "#include \"";
    entry file = {0};
    char path[4096];
    copy_name(file.name, name, length);
    if (note(&file))
        return;
    (void)snprintf(path, sizeof path, "%s/%s", folder, file.name);
    char *text = read_text(path);
    print_line_mark(1, file.name);
    int number = 1;
    for (const char *line = text; *line; line += *line == '\n') {
        number++;
        if (strncmp(line, directive, strlen(directive)) == 0) {
            line += strlen(directive);
            print_source(folder, line, strcspn(line, "\""));
            print_line_mark(number, file.name);
        } else {
            PRINT("\"");
            for (; !strchr("\r\n", *line); line++)
                PRINT(strchr("\\\"", *line) ? "\\%c" : "%c", *line);
            PRINT("\\n\",\n");
        }
        line += strcspn(line, "\n");
    }
    free(text);
}

static void read_last_word(char name[NAME_BYTES], const char *start, const char *end)
{
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    const char *word = end;
    while (word > start && (isalnum((unsigned char)word[-1]) || word[-1] == '_'))
        word--;
    copy_name(name, word, (size_t)(end - word));
}

/* `signature` starts after the attributes, and is cut apart. */
static void read_kernel(entry *kernel, char *signature)
{
    char *list = signature + strcspn(signature, "(");
    read_last_word(kernel->name, signature, list++);
    list[strcspn(list, ")")] = '\0';
    for (char *each = strtok(list, ","); each; each = strtok(NULL, ",")) {
        if (kernel->count == MAX_PARAMETERS)
            die(kernel->name, "has too many parameters");
        parameter *next = &kernel->parameters[kernel->count++];
        next->kind = strstr(each, "image1d") ? IMAGE : strchr(each, '*') ? BUFFER : VALUE;
        if (next->kind == VALUE && !strstr(each, "u32 "))
            die(kernel->name, "may take only buffers, images and u32");
        read_last_word(next->name, each, each + strlen(each));
    }
}

static void print_launcher(const entry *kernel)
{
    static const char *const types[] = {"u32", "struct buffer", "image_view"};
    const parameter *end = kernel->parameters + kernel->count;
    PRINT("INLINE void launch_%s(struct queue *queue_, u32 groups_", kernel->name);
    for (const parameter *each = kernel->parameters; each < end; each++)
        PRINT(", %s %s", types[each->kind], each->name);
    PRINT(")\n{\n    queue_launch(queue_, KERNEL_%s, groups_, (const argument[]){", kernel->name);
    for (const parameter *each = kernel->parameters; each < end; each++)
        if (each->kind == IMAGE)
            PRINT("{%s.buffer.handle, %s.pixels, IS_IMAGE}, ", each->name, each->name);
        else if (each->kind == BUFFER)
            PRINT("{%s.handle, 0, IS_BUFFER}, ", each->name);
        else
            PRINT("{NULL, %s, IS_VALUE}, ", each->name);
    PRINT("}, %d);\n}\n", kernel->count);
}

static void print_listing(const entry *kernel, bool is_for_host)
{
    PRINT("%s_KERNEL(%s", is_for_host ? "HOST" : "OPENCL", kernel->name);
    for (int i = 0; is_for_host && i < kernel->count; i++)
        PRINT(", arguments[%d].%s", i, kernel->parameters[i].kind == BUFFER ? "handle" : "value");
    PRINT(")\n");
}

static void print_kernels(const char *path, bool as_launchers, bool is_for_host)
{
    char *text = read_text(path);
    for (char *start, *next = text; (start = strstr(next, "__kernel "));) {
        char *signature = strstr(start, ")))");
        next = signature ? strchr(signature, '{') : NULL;
        if (!next)
            die(path, "has a kernel that is not declared by KERNEL()");
        entry kernel;
        memset(&kernel, 0, sizeof kernel);
        read_kernel(&kernel, strstr(signature, "void"));
        const entry *earlier = note(&kernel);
        if (earlier && memcmp(earlier, &kernel, sizeof kernel) != 0)
            die(kernel.name, "has two signatures");
        if (!earlier && as_launchers)
            print_launcher(&kernel);
        else if (!earlier)
            print_listing(&kernel, is_for_host);
    }
    free(text);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        die("usage:", "generate source|list|launchers OUT IN...");
    out = fopen(argv[2], "wb");
    if (!out)
        die(argv[2], "cannot be made");
    if (strcmp(argv[1], "source") == 0)
        print_source(argv[3], "program.cl", strlen("program.cl"));
    else
        for (int i = 3; i < argc; i++)
            print_kernels(argv[i], strcmp(argv[1], "launchers") == 0, i == 3);
    if (ferror(out) || fclose(out) != 0)
        die(argv[2], "cannot be written");
    return EXIT_SUCCESS;
}
