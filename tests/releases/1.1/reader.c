/* Prints the last 1,000 bytes of an archive's content, and decodes only the segments that hold
 * them. */
#include <fcntl.h>
#include <st5.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const int file = argc > 1 ? open(argv[1], O_RDONLY) : STDIN_FILENO;
    if (file < 0) {
        perror(argv[1]);
        return 1;
    }
    char tail[1000];
    size_t got = 0;
    st5_context *context = st5_create();
    st5_reader *reader = NULL;
    st5_status status = st5_reader_open_fd(context, file, &reader);
    /* A pipe's size is unknown, so there this prints the first bytes instead. */
    const uint64_t size = status == ST5_OK ? st5_reader_size(reader) : 0;
    if (size > sizeof tail && size != ST5_UNKNOWN_SIZE)
        status = st5_reader_seek(reader, size - sizeof tail);
    if (status == ST5_OK)
        status = st5_reader_read(reader, tail, sizeof tail, &got);
    if (status != ST5_OK)
        (void)fprintf(stderr, "%s\n", st5_error_detail(context));
    st5_reader_close(reader);
    st5_destroy(context);
    close(file);
    return fwrite(tail, 1, got, stdout) != got || status != ST5_OK || fclose(stdout) != 0;
}
