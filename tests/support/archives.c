#include "support/archives.h"

#include <sys/mman.h>
#include <unistd.h>

bytes store(u32 version, bytes content, u32 segment_size)
{
    const u64 first_hash = hash_bytes(content.data, min_u64(content.size, segment_size));
    const frame_header frame = {true, segment_size, segment_size, version, (u32)first_hash};
    frame_state state = {0};
    failure failure = {0};
    const bytes archive = new_bytes(frame_bound(&frame, content.size));
    write_frame_header(archive.data, &frame);
    begin_frame(&state, &frame);
    while (state.content_size < content.size) {
        const u8 *body = content.data + state.content_size;
        const u32 length = (u32)min_u64(content.size - state.content_size, segment_size);
        const segment_header header = {.block_size = segment_size,
                                       .length = length,
                                       .offset = state.content_size,
                                       .position = state.size,
                                       .body_size = length,
                                       .content_hash = hash_bytes(body, length),
                                       .side_check = (u32)hash_bytes(body, 0),
                                       .version = version,
                                       .link = state.link,
                                       .schindler_log = MAX_SCHINDLER_LOG};
        write_segment_header(archive.data + state.size, &header);
        memcpy(archive.data + state.size + SEGMENT_HEADER_BYTES, body, length);
        if (!add_segment(&state, &header, &failure))
            abort();
    }
    const size_t size = trailer_bytes(version, state.segment_count);
    memcpy(archive.data + state.size, end_frame(&state), size);
    const bytes exact = copy_bytes(archive.data, state.size + size);
    free_frame(&state);
    free(archive.data);
    return exact;
}

static size_t trailer_position(bytes archive)
{
    u32 count = 0;
    while (format_of_segment(get_u32(archive.data + segment_position(archive, count))))
        count++;
    return segment_position(archive, count);
}

static void append_segment(bytes *to, bytes archive, u32 number)
{
    const size_t start = segment_position(archive, number);
    append_bytes(to, archive.data + start, segment_position(archive, number + 1) - start);
}

bytes rearrange(bytes own, bytes other, const char *order)
{
    const size_t trailer = trailer_position(own);
    u8 junk[100];
    memset(junk, '?', sizeof junk);
    bytes made = {0};
    for (; *order; order++) {
        if (*order == 'H')
            append_bytes(&made, own.data, FRAME_HEADER_BYTES);
        else if (*order == 'T')
            append_bytes(&made, own.data + trailer, own.size - trailer);
        else if (*order == '?')
            append_bytes(&made, junk, sizeof junk);
        else if (*order >= 'a')
            append_segment(&made, other, (u32)(*order - 'a'));
        else
            append_segment(&made, own, (u32)(*order - '0'));
    }
    return made;
}

int file_with(bytes content)
{
    const int file = memfd_create("archive", MFD_CLOEXEC);
    ck_assert_int_eq(pwrite(file, content.data, content.size, 0), content.size);
    return file;
}

int pipe_with(bytes content)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], content.data, content.size), content.size);
    close(ends[1]);
    return ends[0];
}

bytes drain_file(int descriptor)
{
    const bytes content = new_bytes((size_t)lseek(descriptor, 0, SEEK_END));
    ck_assert_int_eq(pread(descriptor, content.data, content.size, 0), content.size);
    close(descriptor);
    return content;
}
