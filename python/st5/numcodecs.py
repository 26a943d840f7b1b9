"""The codec for numcodecs, and so for Zarr's format 2."""

from typing import Any, Unpack

from numcodecs.abc import Codec
from numcodecs.compat import ensure_contiguous_ndarray

from ._buffers import compress, decompress
from ._errors import DataError
from ._options import FormatOptions
from ._stored_options import checked

__all__ = ["St5"]


class St5(Codec):  # type: ignore[misc]  # numcodecs has no types
    """Stores each chunk as an st5 archive. `st5.configure` chooses the device."""

    codec_id = "st5"

    def __init__(self, **options: Unpack[FormatOptions]) -> None:
        self._options = checked(dict(options))

    def get_config(self) -> dict[str, Any]:
        return {"id": self.codec_id, **self._options}

    def __repr__(self) -> str:
        return f"St5({', '.join(f'{name}={value!r}' for name, value in self._options.items())})"

    def encode(self, buf: Any) -> bytes:
        array = ensure_contiguous_ndarray(buf, flatten=False)  # its rows are a hint
        return compress(array if array.flags.c_contiguous else array.T, **self._options)

    def decode(self, buf: Any, out: Any = None) -> Any:
        archive = ensure_contiguous_ndarray(buf)
        if out is None:
            return decompress(archive)
        array = ensure_contiguous_ndarray(out)
        size = decompress(archive, out=array)
        if size != array.nbytes:
            raise DataError(f"the chunk holds {size} bytes, where {array.nbytes} are expected")
        return out
