"""The Python package beside the C calls, lzma, Blosc, and one Dask worker."""

import argparse
import io
import lzma
import os
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from tensors import bench_tensors
from timing import MIB, best, c_calls, row, speed, table, timed

import st5

SAMPLE = Path(__file__).resolve().parents[2] / "data/sample.txt"


def bench_calls(arguments, source):
    content = memoryview(source.read_bytes())
    out = bytearray(st5.bound(len(content)))
    table(
        "Calls, in MB/s. The ratios are of Python's time to C's; the target is 1.10 from 1 MiB.",
        *("Call", "KiB", "C", "Python, out=", "Python", "Wall: out=, bytes", "CPU: out=, bytes"),
    )
    with c_calls(arguments.c_calls, source, len(content), arguments.device) as in_c:
        for size in sorted({1024, MIB, min(4 * MIB, len(content)), len(content)}):
            data = content[:size]
            archive = st5.compress(data)
            assert st5.decompress(archive) == data
            for name in ("transform", "compress", "decompress"):
                call = partial(getattr(st5, name), archive if name == "decompress" else data)
                calls = [partial(timed, partial(call, out=out)), partial(timed, call)]
                times = best([partial(in_c, name, size), *calls])
                ratios = [
                    ", ".join(f"{python[clock] / times[0][clock]:.2f}" for python in times[1:])
                    for clock in (0, 1)
                ]
                row(name, size >> 10, *(speed(size, wall) for wall, _ in times), *ratios)


def bench_writes(*_):
    count, line = 300_000, b"a line of a log\n"

    def write(open_file):
        with open_file(io.BytesIO(), "wb") as file:
            for _ in range(count):
                file.write(line)

    table("Short writes, with the close. The target is lzma's time.", "File", "ns a write")
    files = {"st5": st5.open, "lzma, preset 0": partial(lzma.open, preset=0)}
    times = best([partial(timed, partial(write, open_file)) for open_file in files.values()])
    for name, (wall, _) in zip(files, times, strict=True):
        row(name, round(wall / count * 1e9))


def bench_hdf5(_, source):
    import h5py
    import numpy as np

    from st5.hdf5 import St5

    content = np.fromfile(source, "u1", 32 * MIB)
    chunks = content.reshape(-1, MIB)
    archives = [st5.compress(chunk) for chunk in chunks]
    table(
        "h5py in memory, with chunks of 1 MiB, in MB/s. The target is 0.8 x the calls.",
        *("Job", "Calls", "h5py", "Against the calls"),
    )
    memory = {"driver": "core", "backing_store": False, "rdcc_nbytes": 0}
    with h5py.File(source.with_name("chunks.h5"), "w", **memory) as file:
        dataset = file.create_dataset("content", content.shape, "u1", chunks=(MIB,), **St5())
        jobs = {  # on the plugin's own device
            "Write": (
                lambda: [st5.compress(chunk, device="auto") for chunk in chunks],
                partial(dataset.__setitem__, ..., content),
            ),
            "Read": (
                lambda: [st5.decompress(archive, device="auto") for archive in archives],
                partial(dataset.__getitem__, ...),
            ),
        }
        for name, calls in jobs.items():
            (alone, _), (through, _) = best([partial(timed, call) for call in calls])
            row(
                name,
                speed(content.size, alone),
                speed(content.size, through),
                f"{alone / through:.2f}",
            )
        assert np.array_equal(dataset[...], content)


def bench_zarr(arguments, _):
    if not arguments.grid.exists():
        print(f"\nSkipped zarr: no {arguments.grid}. Install proj-data, or set GRID.")
        return
    import numpy as np
    import zarr
    from zarr.codecs import BloscCodec

    from st5.zarr import St5Codec

    grid = np.fromfile(arguments.grid, ">f4", offset=40).astype("<f4").reshape(721, 1440)
    codecs = {
        "Blosc zstd 5, shuffle": BloscCodec(cname="zstd", clevel=5, shuffle="shuffle"),
        "st5": St5Codec(),
        "st5, static coder": St5Codec(coder="static"),
    }
    table(
        "The floats of egm96_15.gtx as a Zarr array in memory, in batches of 64 chunks.",
        *("Chunks", "Codec", "Bytes", "Write MB/s", "Read MB/s", "Per CPU second: write", "read"),
    )
    zarr.config.set({"codec_pipeline.batch_size": 64})
    for chunks in [grid.shape, (256, 256), (128, 128)]:
        for name, codec in codecs.items():
            layout = {"shape": grid.shape, "dtype": grid.dtype, "chunks": chunks}
            array = zarr.create_array({}, compressors=codec, **layout)
            calls = [partial(array.__setitem__, ..., grid), partial(array.__getitem__, ...)]
            times = best([partial(timed, call) for call in calls])
            assert np.array_equal(array[...], grid)
            speeds = [speed(grid.nbytes, each[clock]) for clock in (0, 1) for each in times]
            row(chunks, name, array.nbytes_stored(), *speeds)


def bench_dask(_, source):
    if len(os.sched_getaffinity(0)) < 2:
        print("\nSkipped dask: it needs two CPUs.")
        return
    from distributed import Client, LocalCluster

    from st5.dask import compress_file, decompress_file

    size = source.stat().st_size
    archive, restored = source.with_name("archive"), source.with_name("restored")
    options = {"device": "host", "threads": 1, "part_size": min(16 * MIB, size // 8)}
    table(
        f"Dask on the host, a thread a worker, in parts of {options['part_size'] >> 10} KiB."
        " The target is 1.7 x one worker.",
        *("Workers", "Compress MB/s", "Decompress MB/s", "Against one worker"),
    )

    def run(call, origin, target):
        target.unlink(missing_ok=True)  # freeing the last one's pages is not part of the job
        return timed(partial(call, origin, target, **options))

    alone = None
    for workers in (1, 2):
        layout = {"n_workers": workers, "threads_per_worker": 1, "dashboard_address": None}
        with LocalCluster(host="127.0.0.1", **layout) as cluster, Client(cluster):
            calls = [
                partial(run, compress_file, source, archive),
                partial(run, decompress_file, archive, restored),
            ]
            times = [wall for wall, _ in best(calls)]
        assert restored.read_bytes() == source.read_bytes()
        alone = alone or times
        gains = ", ".join(f"{one / these:.2f}" for one, these in zip(alone, times, strict=True))
        row(workers, *(speed(size, seconds) for seconds in times), gains)


GROUPS = {
    "calls": (bench_calls, []),
    "writes": (bench_writes, []),
    "tensors": (bench_tensors, ["torch"]),
    "hdf5": (bench_hdf5, ["h5py"]),
    "zarr": (bench_zarr, ["zarr"]),
    "dask": (bench_dask, ["distributed", "fsspec"]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("c_calls", help="the program built from c_calls.c")
    parser.add_argument("groups", nargs="*", default=list(GROUPS), help=", ".join(GROUPS))
    parser.add_argument("--file", type=Path, default=SAMPLE, help="repeated to reach the size")
    parser.add_argument("--size", type=int, default=128, help="in MiB")
    parser.add_argument("--grid", type=Path, default=Path("/usr/share/proj/egm96_15.gtx"))
    parser.add_argument("--device", help="by default gpu if there is one, else host")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()!r}")
    gpus = [device.name for device in st5.devices() if device.is_gpu]
    arguments.device = arguments.device or ("gpu" if gpus else "host")
    st5.configure(device=arguments.device)
    print(
        f"st5 {st5.__version__} on {arguments.device}; {len(os.sched_getaffinity(0))} CPUs;"
        f" GPUs: {', '.join(gpus) or 'none'}; {arguments.size} MiB of {arguments.file.name}"
    )
    size = arguments.size * MIB
    with tempfile.TemporaryDirectory() as folder, arguments.file.open("rb") as file:
        source = Path(folder, "content")
        piece = file.read(size)
        source.write_bytes((piece * -(-size // len(piece)))[:size])
        for name in arguments.groups:
            bench, needs = GROUPS[name]
            if missing := [module for module in needs if not find_spec(module)]:
                print(f"\nSkipped {name}: no {' or '.join(missing)}.")
            else:
                bench(arguments, source)


if __name__ == "__main__":
    main()
