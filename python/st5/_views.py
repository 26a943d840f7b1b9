"""Any buffer or DLPack array as a flat view of bytes."""

import contextlib
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from ._errors import ArgumentError, DeviceError
from ._hints import Hints, hints_of
from ._native import Tensor, export_unordered


class _DlpackArray(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...


if TYPE_CHECKING:
    import typing_extensions

    Buffer: TypeAlias = typing_extensions.Buffer | _DlpackArray
else:
    Buffer = object

View: TypeAlias = memoryview | Tensor  # a Tensor only if it is on a GPU

# DLPack's numbers
_HOST_DEVICES = (1, 3, 11)  # plain memory, and that which CUDA or ROCm has pinned
_CUDA_DEVICES = (2, 13)  # the second is managed memory
_CUDA_DEFAULT_STREAM = 1
_COMPLEX = 5

_NO_GPU = -1


def _tensor(array: Any, gpu: int) -> Tensor:
    """The producer orders its queued work before the default stream, which the library awaits."""
    if getattr(array, "requires_grad", False):
        array = array.detach()
    stream = None if gpu == _NO_GPU else _CUDA_DEFAULT_STREAM
    try:
        return Tensor(array.__dlpack__(stream=stream, max_version=(1, 0)), gpu)
    except TypeError:  # the protocol's way to tell an earlier version
        return Tensor(array.__dlpack__(stream=stream), gpu)


def _making_current(array: Any, gpu: int) -> Any:
    """PyTorch exports only from its current GPU, and CuPy orders only that GPU's stream."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(array, torch.Tensor):
        return torch.cuda.device(gpu)
    if cupy and isinstance(array, cupy.ndarray):
        return cupy.cuda.Device(gpu)
    return contextlib.nullcontext()


def _buffer(data: Any) -> memoryview:
    try:
        return memoryview(data)
    except ValueError:
        if not hasattr(data, "dtype"):
            raise
        # The buffer protocol has no format for some of NumPy's types, such as dates.
        return memoryview(data.view(f"V{data.dtype.itemsize}"))


def _view(data: Any) -> memoryview | Tensor:
    if getattr(getattr(data, "dtype", None), "hasobject", False):
        raise TypeError("an array of objects holds pointers, not data")
    if not hasattr(data, "__dlpack_device__"):
        return _buffer(data)
    kind, number = data.__dlpack_device__()
    if kind in _CUDA_DEVICES:
        with _making_current(data, number):
            return _tensor(data, number)
    if kind not in _HOST_DEVICES:
        raise DeviceError(f"the array is not on the host or in CUDA's memory, but on {kind!r}")
    with contextlib.suppress(TypeError, BufferError):
        return _buffer(data)  # which also takes any layout, and more types
    return _tensor(data, _NO_GPU)


def _views(arrays: Iterable[Any]) -> list[memoryview | Tensor]:
    """PyTorch's `__dlpack__` takes about as long as a GPU does for a tensor's bytes. A producer
    with DLPack's C functions has one stream for each device, so only its first array needs that."""
    ordered: dict[tuple[type, tuple[int, int]], int] = {}

    def view(array: Any) -> memoryview | Tensor:
        table = vars(type(array)).get("__dlpack_c_exchange_api__")  # a subclass may differ
        exported = table and export_unordered(table, array)
        if not exported:
            return _view(array)
        capsule, device = exported
        if (gpu := ordered.get((type(array), device))) is not None:
            tensor = Tensor(capsule, gpu)
            if tensor.type_code != _COMPLEX:  # which may be conjugated by a flag
                return tensor
        first = _view(array)
        if isinstance(first, Tensor):
            ordered[type(array), device] = first.gpu
        return first

    return [view(array) for array in list(arrays)]  # a generator must queue its work first


def _is_in_c_order(view: memoryview | Tensor) -> bool:
    return isinstance(view, Tensor) or view.c_contiguous


def _flat(view: memoryview | Tensor) -> View:
    if isinstance(view, Tensor):
        return memoryview(view) if view.gpu == _NO_GPU else view
    if not view.c_contiguous:
        return memoryview(view.tobytes())
    return view.cast("B") if view.nbytes else memoryview(bytearray())


def _for_reading(view: memoryview | Tensor) -> tuple[View, Hints]:
    return _flat(view), hints_of(view)


def _for_writing(view: memoryview | Tensor) -> View:
    if view.readonly:
        raise TypeError("the output buffer is read-only")
    if not _is_in_c_order(view):
        raise ArgumentError("the output buffer must be contiguous, in C order")
    return _flat(view)


def readable(data: Buffer) -> tuple[View, Hints]:
    """The bytes in C order. A buffer is copied if they do not lie that way."""
    return _for_reading(_view(data))


def writable(out: Buffer) -> View:
    return _for_writing(_view(out))


def all_readable(buffers: Iterable[Buffer]) -> list[tuple[View, Hints]]:
    return list(map(_for_reading, _views(buffers)))


def all_writable(buffers: Iterable[Buffer]) -> list[View]:
    return list(map(_for_writing, _views(buffers)))


def on_host(view: View) -> memoryview:
    if isinstance(view, Tensor):
        raise TypeError("files and streams take no array on a GPU: use compress or decompress")
    return view


def contiguous(data: Buffer) -> memoryview:
    """For a stream, whose reader could not tell if the bytes had been put in another order."""
    view = _view(data)
    if not _is_in_c_order(view):
        raise BufferError("the buffer is not contiguous in C order")
    return on_host(_flat(view))
