/* Sends messages through a compressor that is flushed after each, straight into a decoder. The
 * decoder learns where the frame ends, and Ctrl-C cancels both. */
#include <signal.h>
#include <st5.h>
#include <stdio.h>
#include <string.h>

static st5_context *sender;
static st5_context *receiver;
static size_t received;

static void cancel(int number)
{
    (void)number;
    st5_cancel(sender);   // NOLINT(bugprone-signal-handler,cert-sig30-c): st5.h allows it
    st5_cancel(receiver); // NOLINT(bugprone-signal-handler,cert-sig30-c)
}

static int send_bytes(void *user, const void *bytes, size_t size)
{
    return st5_stream_write(user, bytes, size) != ST5_OK;
}

static int show(void *user, const void *bytes, size_t size)
{
    received += size;
    return fwrite(bytes, 1, size, user) != size;
}

static int note_end(void *user, uint64_t read, uint64_t written)
{
    return fprintf(user, "a frame of %ju bytes held %ju\n", (uintmax_t)read, (uintmax_t)written) <
           0;
}

int main(void)
{
    static const char *const messages[] = {"one\n", "two\n", "three\n"};
    sender = st5_create();
    receiver = st5_create();
    (void)signal(SIGINT, cancel);
    st5_set_frame_end(receiver, note_end, stdout);
    int failed = st5_stream_begin(receiver, ST5_DECOMPRESS, show, stdout) ||
                 st5_stream_begin(sender, ST5_COMPRESS, send_bytes, receiver);
    for (size_t i = 0, sent = 0; i < 3 && !failed; i++) {
        sent += strlen(messages[i]);
        failed = st5_stream_write(sender, messages[i], strlen(messages[i])) ||
                 st5_stream_flush(sender) || st5_stream_flush(receiver) || received != sent;
    }
    failed = failed || st5_stream_end(sender) || st5_stream_end(receiver);
    (void)signal(SIGINT, SIG_DFL);
    st5_destroy(sender);
    st5_destroy(receiver);
    return failed;
}
