import array
import logging
import mmap
import pickle
import random
import subprocess
import tracemalloc

import numpy as np
import pytest
from support import ROOT, SMALL_SEGMENTS, TEXT, command, damaged, python, smooth_grid

import st5
from st5 import _options, _views

SHORT = TEXT[:40000]


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"level": 1}, ["-1"]),
        ({"level": 9}, ["-9"]),
        ({"block_size": 5000, "level": 2}, ["-2", "--block-size=5000"]),
        (SMALL_SEGMENTS, ["--block-size=16K", "--segment-size=16K"]),
        *(({"order": order}, [f"--order={order}"]) for order in (1, 8, "full")),
        ({"order": 5, "level": 7}, ["--order=5", "-7"]),
        *(({"format": number}, [f"--format={number}"]) for number in (1, 2, 3)),
        *(({"coder": word}, [f"--coder={word}"]) for word in _options._WORDS["coder"]),
        *(({"filter": word}, [f"--filter={word}"]) for word in _options._WORDS["filter"]),
        ({"filter": "planes:3"}, ["--filter=planes:3"]),
        ({"device": "host", "threads": 1, "memory": 1 << 30, "simd": False, "level": None}, []),
    ],
)
def test_compress_writes_the_commands_bytes(options, flags):
    archive = st5.compress(SHORT, **options)
    assert archive == command("-z", *flags, data=SHORT).stdout
    assert st5.decompress(archive) == SHORT


@pytest.mark.parametrize("data", [b"", b"a", TEXT], ids=len)
def test_transform_writes_the_commands_bytes(data):
    assert st5.transform(data) == command(data=data).stdout
    assert st5.inverse(st5.transform(data)) == data


def test_bare_blocks():
    assert st5.transform_block(b"mississippi") == (b"pssmipissii", 4)
    assert st5.inverse_block(b"pssmipissii", 4) == b"mississippi"
    assert st5.transform_block(b"banana", order="full") == (b"annbaa", 4)
    assert st5.inverse_block(b"annbaa", 4, order="full") == b"banana"
    assert st5.transform_block(b"") == (b"", 0)
    for index in (-1, 11):
        with pytest.raises(st5.ArgumentError):
            st5.inverse_block(b"pssmipissii", index)


def test_the_version_is_the_commands():
    assert st5.__version__ in command("--version").stdout.decode().split()


def test_a_result_that_is_cut_in_place_is_ordinary_bytes():
    data = bytes(random.Random(1).choices(range(64), k=500000))
    archive = st5.compress(data, coder="static")
    assert type(archive) is bytes
    assert 256 << 10 < len(archive) < len(data)
    assert hash(archive) == hash(bytes(bytearray(archive)))
    assert st5.decompress(archive) == data


GRID = np.arange(600, dtype="i4").reshape(20, 30)


@pytest.mark.parametrize(
    "data",
    [
        GRID,
        GRID.T,
        GRID[::2, ::-3],
        GRID[:0],
        GRID.astype(">f8"),
        GRID.astype("f2"),
        GRID.astype("M8[s]"),
        GRID.astype("M8[s]")[:, ::2],
        GRID.astype("U20"),
        np.ones(9, dtype=[("O", "i2"), ("when", "M8[D]")]),
        np.array(2.5),
        array.array("H", range(99)),
        memoryview(SHORT)[5:999:3],
    ],
)
def test_any_buffer_gives_its_bytes_in_c_order(data):
    assert st5.decompress(st5.compress(data)) == data.tobytes()


def test_a_mapped_file_is_released_afterwards():
    with (
        open(ROOT / "data/sample.txt", "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped,
    ):
        assert st5.decompress(st5.compress(mapped)) == TEXT


@pytest.mark.parametrize("data", ["text", 5, None, np.array([object()])])
def test_what_is_not_data_is_refused(data):
    with pytest.raises(TypeError):
        st5.compress(data)
    with pytest.raises(TypeError):
        st5.decompress(st5.compress(b"12345678"), out=data if data is not None else b"read-only")


def test_nothing_is_copied():
    data = np.zeros(1 << 20, "f4")
    archive = np.empty(st5.bound(data.nbytes), "u1")
    restored = np.ones_like(data)
    tracemalloc.start()
    try:
        size = st5.compress(data, out=archive)
        assert st5.decompress(archive[:size], out=restored) == data.nbytes
        assert tracemalloc.get_traced_memory()[1] < data.nbytes // 4
    finally:
        tracemalloc.stop()
    assert not restored.any()


@pytest.mark.parametrize(
    ("array", "hints"),
    [
        (smooth_grid(), (4, "float", 128)),
        (smooth_grid().astype(">i2"), (2, "integer:big", 128)),
        (smooth_grid().astype("u1"), (1, "integer", 128)),
        (smooth_grid().astype("u1").ravel(), (0, "auto", 0)),
        (smooth_grid().astype("c8"), (4, "float", 256)),
        (smooth_grid().astype("f2"), (2, "float", 0)),
        (smooth_grid().astype("i8").astype("M8[s]"), (8, "auto", 0)),
    ],
)
def test_an_array_gives_the_hints(array, hints):
    options = dict(zip(("item_size", "item_type", "row_items"), hints, strict=True))
    assert st5.compress(array) == st5.compress(array.tobytes(), **options)
    assert _views.readable(array)[1] == tuple(_options.settle(options, st5.Options, {}).values())


def test_hints_can_be_turned_off_and_do_not_linger():
    grid = smooth_grid()
    plain = st5.compress(grid.tobytes())
    assert len(st5.compress(grid)) < len(st5.compress(grid, filter="none"))
    assert st5.compress(grid, item_size=0) == st5.compress(grid.tobytes()) == plain


def test_out_must_fit_and_lie_apart():
    archive = st5.compress(SHORT)
    out = bytearray(len(SHORT) + 3)
    assert st5.decompress(archive, out=out) == len(SHORT)
    assert out == SHORT + bytes(3)
    with pytest.raises(st5.LimitError):
        st5.decompress(archive, out=bytearray(len(SHORT) - 1))
    with pytest.raises(st5.LimitError):
        st5.compress(SHORT, out=bytearray())
    with pytest.raises(st5.ArgumentError, match="overlap"):
        st5.compress(out, out=out)
    with pytest.raises(st5.ArgumentError, match="contiguous"):
        st5.decompress(archive, out=np.empty((300, 300), "u1").T)


def test_max_output():
    archive = st5.compress(SHORT)
    assert st5.decompress(archive, max_output=len(SHORT)) == SHORT
    with pytest.raises(st5.LimitError, match="40000"):
        st5.decompress(archive, max_output=len(SHORT) - 1)
    with pytest.raises(st5.LimitError):
        st5.decompress(archive, max_output=0, out=bytearray(len(SHORT)))
    with pytest.raises(st5.LimitError, match="80000"):
        st5.decompress_many([archive] * 2, max_output=2 * len(SHORT) - 1)


def test_batches_give_what_single_calls_do():
    buffers = [SHORT, b"", smooth_grid(), b"x", GRID.astype("i2"), bytearray(TEXT[-999:])]
    archives = st5.compress_many(iter(buffers), level=3)
    assert archives == [st5.compress(data, level=3) for data in buffers]
    assert st5.decompress_many(iter(archives)) == [bytes(data) for data in buffers]
    assert st5.compress_many([]) == st5.decompress_many([]) == []


def test_a_batch_fills_the_callers_buffers():
    buffers = [SHORT, b"", smooth_grid()]
    archives = [bytearray(st5.bound(len(bytes(data)))) for data in buffers]
    sizes = st5.compress_many(buffers, out=archives)
    archives = [archive[:size] for archive, size in zip(archives, sizes, strict=True)]
    assert archives == st5.compress_many(buffers)
    outs = [bytearray(len(SHORT) + 1), bytearray(), np.empty_like(buffers[2])]
    assert st5.decompress_many(archives, out=outs) == list(map(st5.content_size, archives))
    assert outs[0] == SHORT + b"\0" and (outs[2] == buffers[2]).all()
    with pytest.raises(st5.ArgumentError, match="2 buffers, for 3"):
        st5.decompress_many(archives, out=outs[:2])
    with pytest.raises(st5.LimitError, match="item 0"):
        st5.decompress_many(archives, out=[bytearray(9), *outs[1:]])


def test_a_batch_of_several_types_names_the_item_without_room():
    outs = [bytearray(size) for size in (999, 999, 9)]
    with pytest.raises(st5.LimitError, match="item 2"):
        st5.compress_many([b"a", b"b", np.zeros(3)], out=outs)


@pytest.mark.parametrize("spoil", [damaged, lambda archive: archive[:-9]])
def test_a_batch_names_its_bad_item(spoil):
    archive = st5.compress(SHORT)
    with pytest.raises(st5.DataError, match="item 2"):
        st5.decompress_many([archive, archive, spoil(archive), archive])


@pytest.mark.parametrize(
    ("spoil", "kind"),
    [
        (damaged, st5.DataError),
        (lambda archive: archive[:-100], EOFError),
        (lambda archive: b"neither this nor that" * 3, st5.DataError),
    ],
)
def test_errors_carry_the_librarys_message(spoil, kind):
    bad = spoil(st5.compress(SHORT))
    with pytest.raises(kind) as caught:
        st5.decompress(bad)
    with pytest.raises(subprocess.CalledProcessError) as failed:
        command("-d", data=bad)
    assert len(str(caught.value)) > 10
    assert str(caught.value) in failed.value.stderr.decode()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (type(caught.value), str(caught.value))


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"level": 0}, ValueError),
        ({"level": 10}, ValueError),
        ({"level": -1}, ValueError),
        ({"level": (1 << 64) + 1}, ValueError),
        ({"level": 1.0}, TypeError),
        ({"level": "1"}, TypeError),
        ({"levle": 1}, TypeError),
        ({"max_output": 1}, TypeError),
        ({"filter": "planes:33"}, ValueError),
        ({"filter": 2}, ValueError),
        ({"order": 9}, ValueError),
        ({"order": "full", "format": 1}, ValueError),
        ({"device": "toaster"}, ValueError),
        ({"device": "host\0"}, ValueError),
        ({"device": 40}, st5.DeviceError),
        ({"memory": 1}, st5.LimitError),
    ],
)
def test_bad_options(options, kind):
    with pytest.raises(kind):
        st5.compress(SHORT, **options)


def test_defaults_apply_until_a_call_overrides_them():
    st5.configure(memory=1)
    with pytest.raises(st5.LimitError):
        st5.compress(SHORT)
    assert st5.compress(SHORT, memory=0)
    with pytest.raises(TypeError):
        st5.configure(level=1)
    with pytest.raises(st5.ArgumentError):
        st5.configure(device="toaster")


def test_an_opencl_device_does_the_work_and_says_so(caplog):
    device = st5.devices()[0]
    with caplog.at_level(logging.INFO, "st5"):
        assert st5.transform(SHORT, device=device.number) == st5.transform(SHORT, device="host")
    assert device.name in caplog.text


def test_it_works_with_no_opencl_driver(tmp_path, monkeypatch):
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    program = """
        import st5
        assert st5.decompress(st5.compress(b"abc" * 999)) == b"abc" * 999
        try:
            st5.compress(b"abc", device="gpu")
        except st5.DeviceError:
            print(st5.devices())
    """
    assert python(program, OCL_ICD_VENDORS=str(tmp_path)) == "[]"


def test_a_bound_that_fits_no_buffer_is_an_error():
    with pytest.raises(st5.LimitError, match="no buffer"):
        st5.bound(2**63 - 1)
