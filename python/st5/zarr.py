"""The codec for Zarr 3. `st5.numcodecs` has the one for Zarr's format 2."""

import asyncio
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self, Unpack, cast

from zarr.abc.codec import BytesBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer
from zarr.core.common import JSON, parse_named_configuration

from ._buffers import compress_many, content_size, decompress_many
from ._errors import LimitError
from ._options import FormatOptions
from ._stored_options import checked

__all__ = ["St5Codec"]

_Chunks = list[tuple[Buffer, ArraySpec]]

# Zarr does not say what the codecs before this one add, such as checksums or a shard's index.
_MOST_GROWTH = 4
_MOST_ADDED_BYTES = 1 << 20


@dataclass(frozen=True)
class St5Codec(BytesBytesCodec):
    """Stores each chunk as an st5 archive. `st5.configure` chooses the device."""

    is_fixed_size = False

    options: tuple[tuple[str, Any], ...]

    def __init__(self, **options: Unpack[FormatOptions]) -> None:
        object.__setattr__(self, "options", tuple(checked(dict(options)).items()))

    @classmethod
    def from_dict(cls, data: dict[str, JSON]) -> Self:
        _, options = parse_named_configuration(data, "st5", require_configuration=False)
        return cls(**cast(FormatOptions, options or {}))

    def to_dict(self) -> dict[str, JSON]:
        return {"name": "st5", "configuration": dict(self.options)}

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError

    def _compress(self, chunks: _Chunks) -> list[Buffer]:
        for data, spec in chunks:
            _check_size(len(data), spec)  # so that nothing is written that cannot be read
        archives = compress_many((_as_items(*chunk) for chunk in chunks), **dict(self.options))
        return _as_buffers(archives, chunks)

    def _decompress(self, chunks: _Chunks) -> list[Buffer]:
        archives = [data.as_numpy_array() for data, _ in chunks]
        for archive, (_, spec) in zip(archives, chunks, strict=True):
            _check_size(content_size(archive), spec)
        return _as_buffers(decompress_many(archives), chunks)

    async def encode(
        self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]
    ) -> Iterable[Buffer | None]:
        return await _in_one_batch(self._compress, list(chunks_and_specs))

    async def decode(
        self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]
    ) -> Iterable[Buffer | None]:
        return await _in_one_batch(self._decompress, list(chunks_and_specs))

    # Zarr's synchronous pipeline passes one chunk at a time.

    def _encode_sync(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        return self._compress([(chunk_data, chunk_spec)])[0]

    def _decode_sync(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        return self._decompress([(chunk_data, chunk_spec)])[0]


def _check_size(size: int, spec: ArraySpec) -> None:
    if item_size := getattr(spec.dtype, "item_size", None):
        expected = math.prod(spec.shape) * item_size
        if size > _MOST_GROWTH * expected + _MOST_ADDED_BYTES:
            raise LimitError(f"the chunk holds {size} bytes, where {expected} are expected")


def _as_items(data: Buffer, spec: ArraySpec) -> Any:
    """The chunk as items of the array's size, which suggests the filter."""
    size = getattr(spec.dtype, "item_size", 1)  # strings of any length have none
    array = data.as_numpy_array()
    return array.view(f"V{size}") if size > 1 and len(array) % size == 0 else array


def _as_buffers(results: list[bytes], chunks: _Chunks) -> list[Buffer]:
    return [
        spec.prototype.buffer.from_bytes(result)
        for result, (_, spec) in zip(results, chunks, strict=True)
    ]


async def _in_one_batch(
    convert: Callable[[_Chunks], list[Buffer]], batch: list[tuple[Buffer | None, ArraySpec]]
) -> list[Buffer | None]:
    present = [(data, spec) for data, spec in batch if data is not None]
    results = iter(await asyncio.to_thread(convert, present) if present else [])
    return [None if data is None else next(results) for data, _ in batch]
