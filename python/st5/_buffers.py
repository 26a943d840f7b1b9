"""The calls between buffers."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Unpack, overload

from ._contexts import Loan, borrow, with_defaults
from ._errors import LimitError, St5Error
from ._options import (
    COMPRESS,
    DECOMPRESS,
    TRANSFORM,
    MachineOptions,
    Options,
    as_count,
    suggest_filter,
)
from ._views import Buffer, readable, writable


def _encode(
    operation: int, data: Buffer, out: Buffer | None, options: Mapping[str, object]
) -> bytes | int:
    view, item_size = readable(data)
    settings = with_defaults(options, Options)
    if operation == COMPRESS:
        settings = suggest_filter(settings, item_size)
    with borrow(settings) as loan:
        loan.note_job(len(view))
        if out is None:
            return loan.context.convert(operation, view, loan.context.bound(len(view)))
        return loan.context.convert_into(operation, view, writable(out))


@overload
def compress(data: Buffer, *, out: None = None, **options: Unpack[Options]) -> bytes: ...
@overload
def compress(data: Buffer, *, out: Buffer, **options: Unpack[Options]) -> int: ...
def compress(data: Buffer, *, out: Buffer | None = None, **options: Unpack[Options]) -> bytes | int:
    """Returns an archive, as `st5 -z` writes it. With `out`, puts it there and returns its size."""
    return _encode(COMPRESS, data, out, options)


@overload
def transform(data: Buffer, *, out: None = None, **options: Unpack[Options]) -> bytes: ...
@overload
def transform(data: Buffer, *, out: Buffer, **options: Unpack[Options]) -> int: ...
def transform(
    data: Buffer, *, out: Buffer | None = None, **options: Unpack[Options]
) -> bytes | int:
    """Like `compress`, but only transforms the blocks, as `st5 IN OUT` does."""
    return _encode(TRANSFORM, data, out, options)


def bound(size: int, **options: Unpack[Options]) -> int:
    """A size of `out` that suffices to compress or transform `size` bytes with these options."""
    with borrow(with_defaults(options, Options)) as loan:
        return loan.context.bound(as_count("size", size))


def content_size(archive: Buffer) -> int:
    """The size of what `decompress` gives, from the archive's headers alone."""
    with borrow(with_defaults({}, MachineOptions)) as loan:
        return loan.context.content_size(readable(archive)[0])


def _admit(loan: Loan, size: int, max_output: int | None) -> None:
    limit = sys.maxsize if max_output is None else as_count("max_output", max_output)
    if size > limit:
        raise LimitError(f"the content is {size} bytes, and the limit is {limit}")
    loan.note_job(size)


@overload
def decompress(
    data: Buffer,
    *,
    out: None = None,
    max_output: int | None = None,
    **options: Unpack[MachineOptions],
) -> bytes: ...
@overload
def decompress(
    data: Buffer, *, out: Buffer, max_output: int | None = None, **options: Unpack[MachineOptions]
) -> int: ...
def decompress(
    data: Buffer,
    *,
    out: Buffer | None = None,
    max_output: int | None = None,
    **options: Unpack[MachineOptions],
) -> bytes | int:
    """Restores what `compress` or `transform` wrote, or several such archives joined.

    With `out`, puts the content there and returns its size. Content of more than `max_output`
    bytes is refused before any is decoded.
    """
    view, _ = readable(data)
    with borrow(with_defaults(options, MachineOptions)) as loan:
        size = loan.context.content_size(view)
        _admit(loan, size, max_output)
        if out is None:
            return loan.context.convert(DECOMPRESS, view, size)
        return loan.context.convert_into(DECOMPRESS, view, writable(out)[:size])


# An archive says whether it was compressed or only transformed, so one call restores both.
inverse = decompress


def compress_many(buffers: Iterable[Buffer], **options: Unpack[Options]) -> list[bytes]:
    """Gives each buffer what `compress` would, in launches that they share."""
    settings = with_defaults(options, Options)
    by_item_size: defaultdict[int, dict[int, memoryview]] = defaultdict(dict)
    for number, (view, item_size) in enumerate(map(readable, buffers)):
        by_item_size[item_size][number] = view
    archives: dict[int, bytes] = {}
    for item_size, views in by_item_size.items():
        with borrow(suggest_filter(settings, item_size)) as loan:
            loan.note_job(sum(map(len, views.values())))
            items = [(view, loan.context.bound(len(view))) for view in views.values()]
            archives.update(zip(views, loan.context.convert_many(COMPRESS, items), strict=True))
    return [archives[number] for number in range(len(archives))]


def decompress_many(
    archives: Iterable[Buffer], *, max_output: int | None = None, **options: Unpack[MachineOptions]
) -> list[bytes]:
    """Restores each archive, in launches that they share. `max_output` bounds their total."""
    views = [readable(archive)[0] for archive in archives]
    with borrow(with_defaults(options, MachineOptions)) as loan:
        items: list[tuple[memoryview, int]] = []
        try:
            for view in views:
                items.append((view, loan.context.content_size(view)))
        except St5Error as error:
            raise type(error)(f"item {len(items)}: {error}") from None
        _admit(loan, sum(size for _, size in items), max_output)
        return loan.context.convert_many(DECOMPRESS, items)


def _convert_block(
    operation: int, data: Buffer, index: int, options: Mapping[str, object]
) -> tuple[bytes, int]:
    view, _ = readable(data)
    with borrow(with_defaults(options, Options)) as loan:
        loan.note_job(len(view))
        return loan.context.convert_block(operation, view, as_count("index", index))


def transform_block(data: Buffer, **options: Unpack[Options]) -> tuple[bytes, int]:
    """The bare transform, as `st5 --raw` gives it: the column and the primary index."""
    return _convert_block(TRANSFORM, data, 0, options)


def inverse_block(column: Buffer, index: int, **options: Unpack[Options]) -> bytes:
    """Undoes `transform_block`. There is no checksum, so any column gives some result."""
    return _convert_block(DECOMPRESS, column, index, options)[0]
