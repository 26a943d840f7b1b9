#include "support/chains.h"

#include <stdio.h>

st5_context *open_format_3(route route)
{
    st5_context *context = open_route(route, 1);
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_LEVEL, ST5_DEFAULT_LEVEL));
    EXPECT_OK(context, st5_set_option(context, ST5_OPTION_FORMAT, 3));
    return context;
}

static void note_chain(void *user, const st5_chain_info *stream)
{
    chains *made = user;
    const size_t used = strlen(made->text);
    (void)snprintf(made->text + used, sizeof made->text - used, "%s ", stream->chain);
}

chains check_chains(st5_context *context, bytes content)
{
    st5_context *host = open_host(1);
    host->settings = context->settings;
    const bytes archive = encode(context, ST5_COMPRESS, content);
    chains made = {.archive_size = archive.size};
    st5_info info;
    expect_equal(encode(host, ST5_COMPRESS, content), archive);
    expect_decodes_to(context, archive, content);
    if (context->choice == CHOOSE_HOST && context->allows_simd) {
        bytes plain = new_bytes(content.size);
        plain.size = plain_decode(archive.data, archive.size, plain.data, plain.size);
        expect_equal(plain, content);
    }
    st5_set_chain_visitor(host, note_chain, &made);
    EXPECT_OK(host, st5_inspect(host, archive.data, archive.size, &info, sizeof info));
    st5_destroy(host);
    free(archive.data);
    free(content.data);
    return made;
}
