"""Runs under both Zarr 2 and Zarr 3."""

import pickle

import numcodecs
import numpy as np
import pytest
import zarr
from support import python, smooth_grid

import st5
from st5.numcodecs import St5

GRID = smooth_grid(200, 256)
FORMAT = {} if zarr.__version__.startswith("2.") else {"zarr_format": 2}


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["f4", ">i2", "M8[s]", "S40"])
def test_arrays(tmp_path, order, dtype):
    values = GRID.astype("i8").astype(dtype)
    layout = {"shape": values.shape, "dtype": dtype, "chunks": (64, 64), "order": order}
    zarr.create(store=str(tmp_path), compressor=St5(level=2), **layout, **FORMAT)[:] = values
    array = zarr.open_array(str(tmp_path), mode="r")
    np.testing.assert_array_equal(array[:], values)
    np.testing.assert_array_equal(array[64:128, :64], values[64:128, :64])


def test_a_process_that_never_imported_st5_opens_it(tmp_path):
    layout = {"shape": GRID.shape, "dtype": GRID.dtype, "chunks": (64, 64)}
    zarr.create(store=str(tmp_path), compressor=St5(), **layout, **FORMAT)[:] = GRID
    program = """
        import sys, zarr
        print(zarr.open_array(sys.argv[1], mode="r")[:].sum(dtype="f8"))
    """
    assert float(python(program, tmp_path)) == GRID.sum(dtype="f8")


def test_encode_and_decode():
    archive = St5(level=7).encode(GRID)
    assert archive == st5.compress(GRID, level=7)
    out = np.empty_like(GRID)
    assert St5().decode(archive, out) is out
    np.testing.assert_array_equal(out, GRID)
    for size in (GRID.nbytes - 1, GRID.nbytes + 1):
        with pytest.raises(st5.St5Error):
            St5().decode(archive, bytearray(size))


def test_the_rows_of_either_order_reach_the_encoder(monkeypatch):
    monkeypatch.setattr(st5.numcodecs, "compress", lambda array: array)
    for chunk in (GRID, GRID.T):
        np.testing.assert_array_equal(St5().encode(chunk), GRID)


def test_options():
    codec = St5(level=3, filter="none")
    assert codec.get_config() == {"id": "st5", "level": 3, "filter": "none"}
    assert numcodecs.get_codec(codec.get_config()) == codec != St5()
    assert pickle.loads(pickle.dumps(codec)) == codec
    assert repr(codec) == "St5(filter='none', level=3)"
    with pytest.raises(st5.ArgumentError):
        St5(level=0)
