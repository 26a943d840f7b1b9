/* Compresses a buffer, asks the archive for its size, and restores it. */
#include <st5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(const st5_context *context, st5_status status)
{
    if (status != ST5_OK) {
        (void)fprintf(stderr, "%s\n", st5_error_detail(context));
        exit(EXIT_FAILURE);
    }
}

int main(void)
{
    static char text[100000];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (char)('a' + i * i % 23);

    st5_context *context = st5_create();
    check(context, st5_set_option(context, ST5_OPTION_LEVEL, 4));
    size_t size = st5_bound(context, sizeof text);
    void *archive = malloc(size);
    check(context, st5_compress(context, text, sizeof text, archive, size, &size));

    st5_info info;
    check(context, st5_inspect(context, archive, size, &info, sizeof info));
    char *restored = malloc(info.content_size);
    check(context, st5_decompress(context, archive, size, restored, info.content_size, NULL));

    printf("%zu bytes became %zu\n", sizeof text, size);
    const int differs = memcmp(text, restored, sizeof text) != 0;
    free(restored);
    free(archive);
    st5_destroy(context);
    return differs;
}
