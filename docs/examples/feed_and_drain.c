/* Restores stdin to stdout, with no callback: it feeds a stream and drains it, as with zlib. */
#include <st5.h>
#include <stdio.h>

int main(void)
{
    static char in[1 << 16];
    static char out[1 << 16];
    st5_context *context = st5_create();
    st5_buffers buffers = {.state = ST5_NEEDS_INPUT};
    st5_status status = st5_stream_begin(context, ST5_DECOMPRESS, NULL, NULL);
    while (status == ST5_OK && buffers.state != ST5_ENDED && !ferror(stdin) && !ferror(stdout)) {
        if (buffers.state == ST5_NEEDS_INPUT) {
            buffers.in = in;
            buffers.in_size = fread(in, 1, sizeof in, stdin);
        }
        buffers.out = out;
        buffers.out_size = sizeof out;
        status = st5_stream_code(context, &buffers, feof(stdin) ? ST5_FINISH : ST5_RUN);
        /* What a call gives is verified, even if it then fails. */
        (void)fwrite(out, 1, sizeof out - buffers.out_size, stdout);
    }
    if (status != ST5_OK)
        (void)fprintf(stderr, "%s\n", st5_error_detail(context));
    st5_destroy(context);
    return status != ST5_OK || ferror(stdin) || ferror(stdout) || fclose(stdout) != 0;
}
