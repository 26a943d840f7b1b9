"""DLPack arrays, on the host and on a GPU."""

import contextlib
import io
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from arrays import LIBRARIES, Foreign, library
from support import TEXT, damaged, smooth_grid

import st5
from st5 import _views

GRID = smooth_grid(96, 128)
ARCHIVE = st5.compress(GRID)


@pytest.fixture(params=LIBRARIES)
def arrays(request):
    return library(request.param)


@pytest.fixture(params=["stand-in", "torch-cuda", "cupy", "jax"])
def gpu(request):
    return library(request.param)


def as_array(data):
    return np.frombuffer(data, "u1")


def room(arrays, size):
    return arrays.put(np.full(size, 0xA5, "u1"))


@pytest.mark.parametrize(
    "values",
    [GRID, GRID.astype("f2"), GRID.astype("i2").ravel(), as_array(TEXT[:30001]), GRID[:0]],
    ids=lambda values: f"{values.dtype}-{values.size}",
)
def test_an_array_gives_the_archive_of_its_numpy_twin(arrays, values):
    archive = st5.compress(arrays.put(values))
    assert archive == st5.compress(values)
    out = arrays.put(np.zeros_like(values))
    assert st5.decompress(archive, out=out) == values.nbytes
    np.testing.assert_array_equal(arrays.get(out), values)


def test_the_archive_may_be_an_array_too(arrays):
    for data in (GRID, arrays.put(GRID)):
        archive = room(arrays, st5.bound(GRID.nbytes))
        archive = archive[: st5.compress(data, out=archive)]
        assert arrays.get(archive).tobytes() == ARCHIVE
    assert st5.content_size(archive) == GRID.nbytes
    assert st5.decompress(archive) == GRID.tobytes()
    out = arrays.put(np.zeros_like(GRID))
    st5.decompress(archive, out=out, max_output=GRID.nbytes)
    np.testing.assert_array_equal(arrays.get(out), GRID)


def test_transforms(arrays):
    data = arrays.put(as_array(b"mississippi"))
    assert st5.transform(data) == st5.transform(b"mississippi")
    assert st5.transform_block(data) == (b"pssmipissii", 4)
    assert st5.inverse_block(arrays.put(as_array(b"pssmipissii")), 4) == b"mississippi"


def test_a_batch(arrays):
    state = [GRID, GRID[:5], GRID[:0], GRID[0].astype("i4"), GRID[7, 7, ...]]
    expected = [st5.compress(values) for values in state]
    tensors = [arrays.put(values) for values in state]
    assert st5.compress_many([*tensors, GRID]) == [*expected, ARCHIVE]
    archives = [room(arrays, st5.bound(values.nbytes)) for values in state]
    sizes = st5.compress_many(tensors, out=archives)
    archives = [archive[:size] for archive, size in zip(archives, sizes, strict=True)]
    for source in (expected, archives):
        outs = [arrays.put(np.zeros_like(values)) for values in state]
        assert st5.decompress_many(source, out=outs) == [values.nbytes for values in state]
        for out, values in zip(outs, state, strict=True):
            np.testing.assert_array_equal(arrays.get(out), values)


def test_a_view_gives_its_own_bytes_or_an_error(arrays):
    grid = arrays.put(GRID)
    assert st5.decompress(st5.compress(grid[3:9])) == GRID[3:9].tobytes()
    for index in (np.s_[::2], np.s_[:, 5], np.s_[:, :9]):
        try:
            assert st5.decompress(st5.compress(grid[index])) == GRID[index].tobytes()
        except st5.ArgumentError as error:
            assert "contiguous" in str(error)


def test_errors_leave_the_array_library_usable(arrays):
    with pytest.raises(st5.DataError):
        st5.decompress(arrays.put(as_array(damaged(ARCHIVE))), out=room(arrays, GRID.nbytes))
    with pytest.raises(st5.LimitError):
        st5.decompress(ARCHIVE, out=room(arrays, GRID.nbytes - 1))
    with pytest.raises(st5.LimitError):
        st5.compress(GRID, out=room(arrays, 99))
    assert st5.compress(arrays.put(GRID)) == ARCHIVE


def test_an_array_that_is_not_where_it_says(gpu):
    with pytest.raises(st5.ArgumentError):
        st5.compress(Foreign(GRID, (2, 0)))
    with pytest.raises(st5.DeviceError):
        st5.compress(Foreign(GRID, (2, 40)))
    with pytest.raises(st5.ArgumentError, match="one GPU"):
        st5.compress(gpu.put(GRID), out=Foreign(np.empty(99999, "u1"), (2, 1)))
    with pytest.raises(TypeError, match="GPU"), st5.open(io.BytesIO(), "wb") as file:
        file.write(gpu.put(GRID))
    assert st5.compress(gpu.put(GRID)) == ARCHIVE


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_an_array_is_exported_while_its_gpu_is_current(name, monkeypatch):
    """The library is a stand-in, since this takes a second GPU."""
    current = [0]

    @contextlib.contextmanager
    def switch(gpu):
        current.append(gpu)
        yield
        current.pop()

    class Array(Foreign):
        def __dlpack__(self, **options):
            assert current[-1] == 1
            return super().__dlpack__(**options)

    cuda = SimpleNamespace(device=switch, Device=switch)
    monkeypatch.setitem(sys.modules, name, SimpleNamespace(Tensor=Array, ndarray=Array, cuda=cuda))
    assert _views.readable(Array(GRID, (2, 1)))[0].gpu == 1
    assert current == [0]


def test_other_devices_are_refused():
    with pytest.raises(st5.DeviceError, match="CUDA"):
        st5.compress(Foreign(GRID, (10, 0)))


def test_an_array_is_released_afterwards():
    values = GRID.copy()
    owners = sys.getrefcount(values)
    st5.decompress(st5.compress(Foreign(values)), out=Foreign(values))
    assert sys.getrefcount(values) == owners


@pytest.mark.skipif(np.__version__ < "2.1", reason="its DLPack has no such flag")
def test_a_read_only_array_is_no_output():
    values = as_array(GRID.tobytes())
    assert st5.compress(Foreign(values)) == st5.compress(values)
    with pytest.raises(TypeError, match="read-only"):
        st5.decompress(ARCHIVE, out=Foreign(values))


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda"])
def test_pytorchs_bfloat16_parameters(name):
    torch, device = library(name).torch, library(name).device
    saved, loaded = (torch.nn.Linear(128, 96).to(device, torch.bfloat16).weight for _ in range(2))
    archive = st5.compress(saved)
    assert len(archive) < 0.8 * saved.nbytes
    st5.decompress(archive, out=loaded)
    assert torch.equal(saved, loaded)


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda"])
def test_each_of_a_batchs_tensors_is_checked_and_released(name):
    torch, grid = library(name).torch, library(name).put(GRID)
    with pytest.raises(st5.ArgumentError, match="contiguous"):
        st5.compress_many([grid, grid.T])
    with pytest.raises(BufferError, match="conjugate"):
        st5.compress_many([grid, grid.to(torch.complex64).conj()])
    copy = grid.clone()
    assert st5.compress_many([copy, copy]) == [ARCHIVE] * 2
    assert copy._use_count() == 1


def test_jaxs_bfloat16_on_both_sides():
    jax = library("jax").jax
    weights = jax.numpy.array(GRID, "bfloat16")
    for array in (weights, jax.device_put(weights, jax.devices("cpu")[0]), np.asarray(weights)):
        assert st5.decompress(st5.compress(array)) == np.asarray(weights).tobytes()


def test_pytorchs_queued_work_is_awaited():
    torch = library("torch-cuda").torch
    grid, late = torch.tensor(GRID, device="cuda"), torch.zeros(GRID.shape, device="cuda")
    st5.compress(grid)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        late.copy_(grid)
        assert st5.compress(late) == ARCHIVE
        torch.cuda._sleep(200_000_000)
        late.zero_()
        st5.decompress(ARCHIVE, out=late)
        assert torch.equal(late, grid)

        def doubled():
            torch.cuda._sleep(200_000_000)
            return grid * 2

        assert st5.compress_many(doubled() for _ in range(2)) == [st5.compress(GRID * 2)] * 2


def test_cupys_queued_work_is_awaited():
    cupy = library("cupy").cupy
    grid, late = cupy.asarray(GRID), cupy.zeros(GRID.shape, "f4")
    busy = cupy.zeros(1 << 30, "u1")
    st5.compress(grid)
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(300):
            busy.fill(0)
        late[...] = grid
        assert st5.compress(late) == ARCHIVE
