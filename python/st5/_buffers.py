"""The calls between buffers."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack, overload

from ._contexts import Loan, borrow, with_defaults
from ._errors import ArgumentError, LimitError, St5Error
from ._hints import Hints, with_hints
from ._native import Tensor
from ._options import COMPRESS, DECOMPRESS, TRANSFORM, MachineOptions, Options, Settings, as_count
from ._views import Buffer, View, all_readable, all_writable, readable, writable


def _borrow_for(settings: Settings, *views: View | None) -> Loan:
    """A context on the GPU that holds any of the views, or else where the settings say."""
    gpus = {view.gpu for view in views if isinstance(view, Tensor)}
    if len(gpus) > 1:
        raise ArgumentError(f"the arrays must be on one GPU, not on {sorted(gpus)}")
    return borrow({**settings, "device": "auto", "gpu": gpus.pop()} if gpus else settings)


def _encode(
    operation: int, data: Buffer, out: Buffer | None, options: Mapping[str, object]
) -> bytes | int:
    view, hints = readable(data)
    place = None if out is None else writable(out)
    settings = with_defaults(options, Options)
    if operation == COMPRESS:
        settings = with_hints(settings, hints)
    with _borrow_for(settings, view, place) as loan:
        loan.note_job(len(view))
        if place is None:
            return loan.context.convert(operation, view, loan.context.bound(len(view)))
        return loan.context.convert(operation, view, place)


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
        most = loan.context.bound(as_count("size", size))
    if most == 0:
        raise LimitError(f"no buffer can hold the archive of {size} bytes")
    return most


def content_size(archive: Buffer) -> int:
    """The size of what `decompress` gives, from the archive's headers alone."""
    view, _ = readable(archive)
    with _borrow_for(with_defaults({}, MachineOptions), view) as loan:
        return loan.context.content_size(view)


def check_output_size(size: int, max_output: int | None) -> None:
    limit = sys.maxsize if max_output is None else as_count("max_output", max_output)
    if size > limit:
        raise LimitError(f"the content is {size} bytes, and the limit is {limit}")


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
    place = None if out is None else writable(out)
    with _borrow_for(with_defaults(options, MachineOptions), view, place) as loan:
        # On a GPU, reading the headers first would take a copy for each.
        if place is not None and max_output is None:
            size = len(place)
        else:
            size = loan.context.content_size(view)
        check_output_size(size, max_output)
        loan.note_job(size)
        if place is None:
            return loan.context.convert(DECOMPRESS, view, size)
        return loan.context.convert(DECOMPRESS, view, place)


# An archive says whether it was compressed or only transformed, so one call restores both.
inverse = decompress


def _places(out: Iterable[Buffer] | None, count: int) -> Sequence[View | None]:
    places = [None] * count if out is None else all_writable(out)
    if len(places) != count:
        raise ArgumentError(f"out has {len(places)} buffers, for {count} items")
    return places


def _renumbered(error: St5Error, numbers: list[int]) -> St5Error:
    """The library names an item by its place in one batch, and the caller knows another."""
    return type(error)(re.sub(r"(?<=^item )\d+", lambda n: str(numbers[int(n[0])]), str(error)))


@overload
def compress_many(
    buffers: Iterable[Buffer], *, out: None = None, **options: Unpack[Options]
) -> list[bytes]: ...
@overload
def compress_many(
    buffers: Iterable[Buffer], *, out: Iterable[Buffer], **options: Unpack[Options]
) -> list[int]: ...
def compress_many(
    buffers: Iterable[Buffer], *, out: Iterable[Buffer] | None = None, **options: Unpack[Options]
) -> list[Any]:
    """Gives each buffer what `compress` would, in launches that they share."""
    settings = with_defaults(options, Options)
    inputs = all_readable(buffers)
    places = _places(out, len(inputs))
    by_hints: defaultdict[Hints, dict[int, View]] = defaultdict(dict)
    for number, (view, hints) in enumerate(inputs):
        by_hints[hints][number] = view
    results: dict[int, object] = {}
    for hints, views in by_hints.items():
        with _borrow_for(with_hints(settings, hints), *views.values(), *places) as loan:
            loan.note_job(sum(map(len, views.values())))
            items = [
                (view, loan.context.bound(len(view)) if (place := places[n]) is None else place)
                for n, view in views.items()
            ]
            try:
                results.update(zip(views, loan.context.convert_many(COMPRESS, items), strict=True))
            except St5Error as error:
                raise _renumbered(error, list(views)) from None
    return [results[number] for number in range(len(inputs))]


def _content_sizes(loan: Loan, views: list[View]) -> list[int]:
    sizes: list[int] = []
    try:
        sizes.extend(map(loan.context.content_size, views))
    except St5Error as error:
        raise type(error)(f"item {len(sizes)}: {error}") from None
    return sizes


@overload
def decompress_many(
    archives: Iterable[Buffer],
    *,
    out: None = None,
    max_output: int | None = None,
    **options: Unpack[MachineOptions],
) -> list[bytes]: ...
@overload
def decompress_many(
    archives: Iterable[Buffer],
    *,
    out: Iterable[Buffer],
    max_output: int | None = None,
    **options: Unpack[MachineOptions],
) -> list[int]: ...
def decompress_many(
    archives: Iterable[Buffer],
    *,
    out: Iterable[Buffer] | None = None,
    max_output: int | None = None,
    **options: Unpack[MachineOptions],
) -> list[Any]:
    """Restores each archive, in launches that they share. `max_output` bounds their total."""
    views = [view for view, _ in all_readable(archives)]
    places = _places(out, len(views))
    with _borrow_for(with_defaults(options, MachineOptions), *views, *places) as loan:
        if out is not None and max_output is None:
            sizes = [len(place or ()) for place in places]
        else:
            sizes = _content_sizes(loan, views)
        check_output_size(sum(sizes), max_output)
        loan.note_job(sum(sizes))
        items = [
            (view, size if place is None else place)
            for view, size, place in zip(views, sizes, places, strict=True)
        ]
        return loan.context.convert_many(DECOMPRESS, items)


def _convert_block(
    operation: int, data: Buffer, index: int, options: Mapping[str, object]
) -> tuple[bytes, int]:
    view, _ = readable(data)
    with _borrow_for(with_defaults(options, Options), view) as loan:
        loan.note_job(len(view))
        return loan.context.convert_block(operation, view, len(view), as_count("index", index))


def transform_block(data: Buffer, **options: Unpack[Options]) -> tuple[bytes, int]:
    """The bare transform, as `st5 --raw` gives it: the column and the primary index."""
    return _convert_block(TRANSFORM, data, 0, options)


def inverse_block(column: Buffer, index: int, **options: Unpack[Options]) -> bytes:
    """Undoes `transform_block`. There is no checksum, so any column gives some result."""
    return _convert_block(DECOMPRESS, column, index, options)[0]
