"""The HDF5 filter, in h5py and in HDF5's and netCDF's own tools."""

import os
import subprocess

import numpy as np
import pytest
from support import damaged, python, smooth_grid

import st5

h5py = pytest.importorskip("h5py")

from st5.hdf5 import FILTER_ID, PLUGIN_PATH, St5  # noqa: E402

GRID = smooth_grid(200, 256)
CHUNKS = (64, 128)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "grid.h5"


def write(path, data=GRID, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("grid", data=data, **options)


def read(path):
    with h5py.File(path) as file:
        return file["grid"][:]


def first_chunk(path):
    """Whether any filter was skipped, and the bytes."""
    with h5py.File(path) as file:
        return file["grid"].id.read_direct_chunk((0,) * file["grid"].ndim)


def tool(*arguments):
    environment = {**os.environ, "HDF5_PLUGIN_PATH": PLUGIN_PATH}
    return subprocess.check_output(list(map(str, arguments)), env=environment, text=True)


@pytest.mark.parametrize("level", [None, 1, 7])
def test_a_chunk_is_the_archive_of_its_items(path, level):
    write(path, chunks=CHUNKS, **St5(level))
    np.testing.assert_array_equal(read(path), GRID)
    assert first_chunk(path) == (0, st5.compress(GRID[:64, :128], level=level))


@pytest.mark.parametrize("dtype", ["i1", ">i2", "f2", "c16", "S40", [("a", "i2"), ("b", "f8")]])
def test_other_types(path, dtype):
    values = np.arange(999).astype(dtype)
    write(path, values, chunks=(400,), compression=St5())
    np.testing.assert_array_equal(read(path), values)
    assert st5.decompress(first_chunk(path)[1]) == values[:400].tobytes()


def test_strings_of_any_length(path):
    words = [b"a" * n for n in range(99)]
    write(path, words, dtype=h5py.string_dtype(), **St5())
    assert list(read(path)) == words


@pytest.mark.parametrize("other", [{"shuffle": True}, {"fletcher32": True}, {"scaleoffset": 0}])
def test_beside_other_filters(path, other):
    values = np.random.default_rng(1).integers(0, 2**30, (99, 99), "i4")
    write(path, values, chunks=(40, 40), **St5(), **other)
    np.testing.assert_array_equal(read(path), values)
    assert first_chunk(path)[0] == 0


def test_the_import_is_enough_to_read(path):
    write(path, **St5())
    program = """
        import sys, h5py, st5.hdf5
        print(h5py.File(sys.argv[1])["grid"][:].sum(dtype="f8"))
    """
    assert float(python(program, path)) == GRID.sum(dtype="f8")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (damaged, "segment"),
        (lambda archive: archive[:-9], "st5: "),
        (lambda archive: archive * 2, "chunk size"),
        (lambda _: st5.compress(b"short"), "chunk size"),
    ],
    ids=["damaged", "cut", "long", "short"],
)
def test_a_bad_chunk_is_a_clear_error(path, spoil, words):
    write(path, chunks=CHUNKS, **St5())
    bad = spoil(first_chunk(path)[1])
    with h5py.File(path, "r+") as file:
        file["grid"].id.write_direct_chunk((0, 0), bad)
    with h5py.File(path) as file:
        with pytest.raises(OSError, match=words):
            file["grid"][0, 0]
        np.testing.assert_array_equal(file["grid"][64:], GRID[64:])
        with pytest.raises(KeyError, match="absent"):  # HDF5's own errors still arrive
            file["absent"]


def test_a_bad_level_is_refused(path):
    with pytest.raises(st5.ArgumentError):
        St5(level=10)
    with pytest.raises(ValueError, match="level"):
        write(path, compression=FILTER_ID, compression_opts=(10,))


def test_h5repack_and_h5dump(path):
    plain, again, raw = (path.with_name(name) for name in ("plain.h5", "again.h5", "raw"))
    write(plain)
    tool("h5repack", "-l", "CHUNK=64x128", "-f", f"UD={FILTER_ID},0,1,7", plain, path)
    assert first_chunk(path) == (0, st5.compress(GRID[:64, :128], level=7))
    tool("h5repack", "-l", "CHUNK=100x256", path, again)
    assert first_chunk(again) == (0, st5.compress(GRID[:100], level=7))
    assert "st5" in tool("h5dump", "-p", "-d", "grid", "-b", "LE", "-o", raw, again)
    assert raw.read_bytes() == GRID.tobytes()


def test_netcdf(path):
    plain, source = path.with_name("plain.nc"), path.with_name("grid.cdl")
    source.write_text(f"""netcdf grid {{
        dimensions: y = 20, x = 256;
        variables: float grid(y, x); grid:_ChunkSizes = 10, 256; grid:_Fletcher32 = "true";
        data: grid = {", ".join(f"{value:.9g}" for value in GRID[:20].flat)};
    }}""")
    tool("ncgen", "-4", "-o", plain, source)
    tool("nccopy", "-F", f"grid,{FILTER_ID},7", plain, path)
    assert tool("ncdump", "-n", "grid", path) == tool("ncdump", "-n", "grid", plain)
    assert st5.decompress(first_chunk(path)[1]).startswith(GRID[:10].tobytes())
    np.testing.assert_array_equal(read(path), GRID[:20])
