// Blosc2 on one thread: zstd 5, after the better of shuffle and shuffle with bytedelta.
#include "peer.h"

#include <algorithm>
#include <blosc2.h>
#include <blosc2/filters-registry.h>
#include <ctime>
#include <vector>

template <typename Call> static double best_cpu_seconds(Call call)
{
    double best = 1e9;
    for (int run = 0; run < 3; run++) {
        const std::clock_t start = std::clock();
        call();
        best = std::min(best, double(std::clock() - start) / CLOCKS_PER_SEC);
    }
    return best;
}

bool make_round_trip(peer_trip *trip)
{
    if (trip->size > BLOSC2_MAX_BUFFERSIZE)
        return false;
    const int size = int(trip->size);
    std::vector<uint8_t> archive(size + BLOSC2_MAX_OVERHEAD);
    int archive_size = 0;
    const auto compress_with = [&](blosc2_context *encoder) {
        archive_size =
            blosc2_compress_ctx(encoder, trip->in, size, archive.data(), int(archive.size()));
        return archive_size;
    };

    blosc2_init();
    blosc2_cparams options = BLOSC2_CPARAMS_DEFAULTS;
    options.compcode = BLOSC_ZSTD;
    options.clevel = 5;
    options.typesize = int(trip->item_size);
    blosc2_context *shuffles = blosc2_create_cctx(options);
    options.filters[BLOSC2_MAX_FILTERS - 2] = BLOSC_SHUFFLE;
    options.filters[BLOSC2_MAX_FILTERS - 1] = BLOSC_FILTER_BYTEDELTA;
    options.filters_meta[BLOSC2_MAX_FILTERS - 1] = uint8_t(trip->item_size);
    blosc2_context *subtracts = blosc2_create_cctx(options);
    blosc2_context *decoder = blosc2_create_dctx(BLOSC2_DPARAMS_DEFAULTS);

    blosc2_context *better =
        compress_with(shuffles) <= compress_with(subtracts) ? shuffles : subtracts;
    int restored = 0;
    trip->seconds[COMPRESS] = best_cpu_seconds([&] { compress_with(better); });
    trip->seconds[RESTORE] = best_cpu_seconds([&] {
        restored = blosc2_decompress_ctx(decoder, archive.data(), archive_size, trip->out, size);
    });
    trip->archive_size = size_t(archive_size);
    for (blosc2_context *context : {shuffles, subtracts, decoder})
        blosc2_free_ctx(context);
    return restored == size;
}
