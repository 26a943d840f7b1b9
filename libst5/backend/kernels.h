/* Every kernel in cl/. For those that also run on the host, the list says how to pass their
 * arguments: B for a buffer and V for a value. */
#ifndef ST5_BACKEND_KERNELS_H
#define ST5_BACKEND_KERNELS_H

#define HOST_KERNELS(X)                                                                            \
    X(sample_cells, B(0), B(1), V(2), V(3), B(4), B(5))                                            \
    X(resolve_cells, B(0), B(1), V(2), V(3), B(4), B(5))                                           \
    X(parse_slices, B(0), B(1), V(2), V(3), B(4), B(5), B(6))                                      \
    X(pack_slices, B(0), B(1), V(2), V(3), B(4), B(5), B(6), B(7))                                 \
    X(choose_directions, B(0), B(1), B(2))                                                         \
    X(reverse_blocks, B(0), B(1), V(2), B(3))                                                      \
    X(sort_blocks, B(0), B(1), V(2), B(3), B(4), V(5), V(6), B(7), B(8))                           \
    X(count_runs, B(0), B(1), V(2), V(3), B(4))                                                    \
    X(emit_runs, B(0), B(1), V(2), V(3), B(4), B(5))                                               \
    X(model_chunks, B(0), B(1), V(2), V(3), B(4))                                                  \
    X(count_tokens, B(0), B(1), B(2), V(3), V(4), B(5))                                            \
    X(choose_codes, B(0), B(1), B(2), B(3))                                                        \
    X(code_chunks, B(0), B(1), B(2), V(3), V(4), V(5), B(6), B(7), B(8))                           \
    X(pack_chunks, B(0), V(1), V(2), B(3), B(4))                                                   \
    X(expand_codes, B(0), B(1))                                                                    \
    X(decode_chunks, B(0), B(1), B(2), B(3), B(4))                                                 \
    X(invert_blocks, B(0), B(1), B(2), V(3), B(4), B(5), V(6))

#define OPENCL_KERNELS(X)                                                                          \
    X(count_bytes, )                                                                               \
    X(scan_bytes, )                                                                                \
    X(count_tile, )                                                                                \
    X(scan_tiles, )                                                                                \
    X(sort_pass_0, )                                                                               \
    X(sort_pass_1, )                                                                               \
    X(sort_pass_2, )                                                                               \
    X(sort_pass_3, )                                                                               \
    X(sort_pass_4, )                                                                               \
    X(gather_buffer, )                                                                             \
    X(gather_image, )                                                                              \
    X(sort_rows, )                                                                                 \
    X(mark_contexts, )                                                                             \
    X(number_contexts, )                                                                           \
    X(write_links, )                                                                               \
    X(write_headers, )                                                                             \
    X(walk_blocks, )

#define KERNEL_ID(name, ...) KERNEL_##name,
typedef enum kernel_id { HOST_KERNELS(KERNEL_ID) OPENCL_KERNELS(KERNEL_ID) KERNEL_COUNT } kernel_id;

extern const char *const kernel_names[KERNEL_COUNT];

#endif
