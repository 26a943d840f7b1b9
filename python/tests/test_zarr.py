import json

import numpy as np
import pytest
import zarr
from arrays import library
from support import damaged, python, smooth_grid

import st5
import st5.zarr
from st5.zarr import St5Codec

GRID = smooth_grid(200, 256)


@pytest.fixture(params=["Batched", "Fused"])
def pipeline(request):
    path = f"zarr.core.codec_pipeline.{request.param}CodecPipeline"
    with zarr.config.set({"codec_pipeline.path": path}):
        yield


def create(path, codec=None, **options):
    layout = {"shape": GRID.shape, "dtype": GRID.dtype, "chunks": (64, 64), **options}
    return zarr.create_array(path, compressors=codec or St5Codec(), **layout)


@pytest.mark.parametrize("shards", [None, (128, 128)])
def test_whole_and_partial_writes(tmp_path, shards, pipeline):
    array = create(tmp_path, shards=shards, fill_value=7)
    expected = np.full_like(GRID, 7)
    for region in [np.s_[:100, :90], np.s_[50:70, 80:200], np.s_[:64, :64]]:
        array[region] = expected[region] = GRID[region] + 1
    np.testing.assert_array_equal(zarr.open_array(tmp_path)[:], expected)
    np.testing.assert_array_equal(array[60:130, 5], expected[60:130, 5])


def test_a_chunk_is_the_archive_of_its_items(tmp_path):
    create(tmp_path, St5Codec(level=7, coder="static"))[:] = GRID
    codecs = json.loads((tmp_path / "zarr.json").read_text())["codecs"]
    assert codecs[-1] == {"name": "st5", "configuration": {"coder": "static", "level": 7}}
    expected = st5.compress(GRID[64:128, :64], level=7, coder="static")
    assert (tmp_path / "c/1/0").read_bytes() == expected


@pytest.mark.parametrize("shards", [None, (256, 256)])
def test_zarrs_batches_go_to_the_batch_call(tmp_path, monkeypatch, shards):
    counts = []
    for name in ("compress_many", "decompress_many"):

        def counted(buffers, call=getattr(st5, name), **options):  # noqa: B008
            results = call(buffers, **options)
            counts.append(len(results))
            return results

        monkeypatch.setattr(st5.zarr, name, counted)
    with zarr.config.set({"codec_pipeline.batch_size": 64}):
        array = create(tmp_path, shards=shards)
        array[:] = GRID
        np.testing.assert_array_equal(array[:], GRID)
    assert counts == [16, 16]


@pytest.mark.parametrize("dtype", ["bool", "i1", ">i2", "c16", "M8[s]", "T"])
def test_other_types(dtype):
    values = np.arange(999).astype(dtype)
    array = zarr.create_array({}, data=values, chunks=(400,), compressors=St5Codec())
    np.testing.assert_array_equal(array[:], values)


@pytest.mark.parametrize("shards", [None, (128, 128)])
def test_a_process_that_never_imported_st5_opens_it(tmp_path, shards):
    create(tmp_path, shards=shards)[:] = GRID
    program = """
        import sys, zarr
        print(zarr.open_array(sys.argv[1])[:].sum(dtype="f8"))
    """
    assert float(python(program, tmp_path)) == GRID.sum(dtype="f8")


def test_a_damaged_chunk_is_an_error(tmp_path, pipeline):
    array = create(tmp_path)
    array[:] = GRID
    chunk = tmp_path / "c/0/0"
    chunk.write_bytes(damaged(chunk.read_bytes()))
    with pytest.raises(st5.DataError):
        array[:]
    np.testing.assert_array_equal(array[64:], GRID[64:])


@pytest.mark.parametrize("shards", [None, (128, 128)])
def test_a_chunk_that_expands_far_past_its_size_is_refused(shards, pipeline):
    store = {}
    layout = {"shape": (2048, 1024), "dtype": "u1", "compressors": St5Codec()}
    zarr.create_array(store, chunks=(2048, 1024), shards=shards and (2048, 1024), **layout)[:] = 1
    small = {}
    array = zarr.create_array(small, chunks=(128, 128), shards=shards, **layout)
    small["c/0/0"] = store["c/0/0"]
    with pytest.raises(st5.LimitError, match="2097152"):
        array[0, 0]


def test_other_codecs_may_come_first():
    codecs = [zarr.codecs.Crc32cCodec(), zarr.codecs.GzipCodec(level=0), St5Codec()]
    array = zarr.create_array({}, data=GRID, chunks=(200, 2), compressors=codecs)
    np.testing.assert_array_equal(array[:], GRID)


@pytest.mark.parametrize("shards", [None, (128, 128)])
def test_chunks_stay_on_the_gpu(tmp_path, monkeypatch, shards):
    cupy = library("cupy").cupy
    batches = []
    for name in ("compress_many", "decompress_many"):

        def noted(buffers, out, call=getattr(st5, name), **options):  # noqa: B008
            buffers = list(buffers)
            batches.append({type(array) for array in buffers + out})
            return call(buffers, out=out, **options)

        monkeypatch.setattr(st5.zarr, name, noted)
    with zarr.config.enable_gpu(), zarr.config.set({"codec_pipeline.batch_size": 64}):
        array = create(tmp_path, shards=shards)
        array[:] = cupy.asarray(GRID)
        cupy.testing.assert_array_equal(array[:], GRID)
    assert batches == [{cupy.ndarray}] * (8 if shards else 2)
    np.testing.assert_array_equal(zarr.open_array(tmp_path)[:], GRID)


def test_a_damaged_chunk_on_the_gpu(tmp_path):
    cupy = library("cupy").cupy
    create(tmp_path)[:] = GRID
    chunk = tmp_path / "c/0/0"
    chunk.write_bytes(damaged(chunk.read_bytes()))
    with zarr.config.enable_gpu():
        array = zarr.open_array(tmp_path)
        with pytest.raises(st5.DataError):
            array[:]
        cupy.testing.assert_array_equal(array[64:], GRID[64:])


def test_options():
    codec = St5Codec(level=np.int64(3), filter="planes:4", order=None)
    assert St5Codec.from_dict(json.loads(json.dumps(codec.to_dict()))) == codec
    assert St5Codec.from_dict({"name": "st5"}) == St5Codec() != codec
    with pytest.raises(st5.ArgumentError):
        St5Codec(level=0)
    with pytest.raises(TypeError, match="device"):
        St5Codec(device="gpu")
