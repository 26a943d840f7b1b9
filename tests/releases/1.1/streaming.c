/* Compresses stdin to stdout, a piece at a time. */
#include <st5.h>
#include <stdio.h>

static int write_output(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) != size;
}

int main(void)
{
    static char piece[1 << 20];
    st5_context *context = st5_create();
    st5_status status = st5_stream_begin(context, ST5_COMPRESS, write_output, stdout);
    for (size_t size; status == ST5_OK && (size = fread(piece, 1, sizeof piece, stdin)) > 0;)
        status = st5_stream_write(context, piece, size);
    /* After a read error, leave the frame unfinished, so that it cannot pass for the whole. */
    if (status == ST5_OK && !ferror(stdin))
        status = st5_stream_end(context);
    if (status != ST5_OK)
        (void)fprintf(stderr, "%s\n", st5_error_detail(context));
    st5_destroy(context);
    return status != ST5_OK || ferror(stdin) || fclose(stdout) != 0;
}
