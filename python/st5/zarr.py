"""The codec for Zarr 3. `st5.numcodecs` has the one for Zarr's format 2."""

import asyncio
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self, Unpack, cast

import numpy as np
from zarr.abc.codec import BytesBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer
from zarr.core.common import JSON, parse_named_configuration

from ._buffers import bound, compress_many, content_size, decompress_many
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
        options = dict(self.options)
        for data, spec in chunks:
            _check_size(len(data), spec)  # so that nothing is written that cannot be read
        outs = _allocate([bound(len(data), **options) for data, _ in chunks], chunks)
        sizes = compress_many((_as_items(*chunk) for chunk in chunks), out=outs, **options)
        # Copies, since a store in memory would keep the unused room too.
        return _wrap([out[:size].copy() for out, size in zip(outs, sizes, strict=True)], chunks)

    async def encode(
        self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]
    ) -> Iterable[Buffer | None]:
        return await _in_one_batch(self._compress, list(chunks_and_specs))

    async def decode(
        self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]
    ) -> Iterable[Buffer | None]:
        return await _in_one_batch(_decompress, list(chunks_and_specs))

    # Zarr's synchronous pipeline passes one chunk at a time.

    def _encode_sync(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        return self._compress([(chunk_data, chunk_spec)])[0]

    def _decode_sync(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        return _decompress([(chunk_data, chunk_spec)])[0]


def _plain_size(spec: ArraySpec) -> int:
    """Of a chunk's items side by side, or 0 for strings of any length."""
    return math.prod(spec.shape) * getattr(spec.dtype, "item_size", 0)


def _check_size(size: int, spec: ArraySpec) -> int:
    plain = _plain_size(spec)
    if plain and size > _MOST_GROWTH * plain + _MOST_ADDED_BYTES:
        raise LimitError(f"the chunk holds {size} bytes, where {plain} are expected")
    return size


def _as_items(data: Buffer, spec: ArraySpec) -> Any:
    """The chunk with the array's type and shape, which are the encoder's hints."""
    array: Any = data.as_array_like()
    if len(data) != _plain_size(spec):
        return array
    return array.view(spec.dtype.to_native_dtype().newbyteorder("<")).reshape(spec.shape)


def _allocate(sizes: list[int], chunks: _Chunks) -> list[Any]:
    """Arrays of bytes where Zarr wants its results: NumPy's, or after enable_gpu(), CuPy's."""
    like: Any = chunks[0][1].prototype.buffer.create_zero_length().as_array_like()
    return [np.empty_like(like, shape=size) for size in sizes]


def _wrap(arrays: list[Any], chunks: _Chunks) -> list[Buffer]:
    return [
        spec.prototype.buffer.from_array_like(array)
        for array, (_, spec) in zip(arrays, chunks, strict=True)
    ]


def _decompress(chunks: _Chunks) -> list[Buffer]:
    archives: list[Any] = [data.as_array_like() for data, _ in chunks]
    try:  # most chunks have their plain size, and on a GPU, asking each is slow
        outs = _allocate([_plain_size(spec) for _, spec in chunks], chunks)
        sizes = decompress_many(archives, out=outs)
    except LimitError:
        sizes = [
            _check_size(content_size(archive), spec)
            for archive, (_, spec) in zip(archives, chunks, strict=True)
        ]
        outs = _allocate(sizes, chunks)
        decompress_many(archives, out=outs)
    return _wrap([out[:size] for out, size in zip(outs, sizes, strict=True)], chunks)


async def _in_one_batch(
    convert: Callable[[_Chunks], list[Buffer]], batch: list[tuple[Buffer | None, ArraySpec]]
) -> list[Buffer | None]:
    present = [(data, spec) for data, spec in batch if data is not None]
    results = iter(await asyncio.to_thread(convert, present) if present else [])
    return [None if data is None else next(results) for data, _ in batch]
