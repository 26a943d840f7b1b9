"""Any buffer as a flat view of bytes."""

from typing import TYPE_CHECKING, Any

from ._errors import ArgumentError

if TYPE_CHECKING:
    from typing_extensions import Buffer as Buffer
else:
    Buffer = object


def _view(data: Any) -> memoryview:
    dtype = getattr(data, "dtype", None)
    if getattr(dtype, "hasobject", False):
        raise TypeError("an array of objects holds pointers, not data")
    try:
        return memoryview(data)
    except ValueError:
        if dtype is None:
            raise
        # The buffer protocol has no format for some of NumPy's types, such as dates.
        return memoryview(data.view(f"V{dtype.itemsize}"))


def _flat(view: memoryview) -> memoryview:
    return view.cast("B") if view.nbytes else memoryview(bytearray())


def readable(data: Buffer) -> tuple[memoryview, int]:
    """The bytes in C order, copied only if they do not lie that way, and the size of an item."""
    view = _view(data)
    return _flat(view) if view.c_contiguous else memoryview(view.tobytes()), view.itemsize


def contiguous(data: Buffer) -> memoryview:
    """For a file, whose reader could not tell if the bytes had been put in another order."""
    view = _view(data)
    if not view.c_contiguous:
        raise BufferError("the buffer is not contiguous in C order")
    return _flat(view)


def writable(out: Buffer) -> memoryview:
    view = _view(out)
    if view.readonly:
        raise TypeError("the output buffer is read-only")
    if not view.c_contiguous:
        raise ArgumentError("the output buffer must be contiguous, in C order")
    return _flat(view)
