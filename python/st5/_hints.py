"""What an array's type and shape tell the encoder."""

import functools
import sys
from typing import NamedTuple

from ._native import Tensor
from ._options import BIG_ENDIAN, FLOAT, INTEGER, Settings

_WIDEST_RECORD = 32
# By DLPack's type code: its type, and the numbers in an item.
_DLPACK_TYPES = {0: (INTEGER, 1), 1: (INTEGER, 1), 2: (FLOAT, 1), 4: (FLOAT, 1), 5: (FLOAT, 2)}
# Likewise, by the buffer protocol's format.
_BUFFER_TYPES = {
    **dict.fromkeys("bBhHiIlLqQnN", (INTEGER, 1)),
    **dict.fromkeys("efd", (FLOAT, 1)),
    **dict.fromkeys(["Zf", "Zd"], (FLOAT, 2)),
}
_UNKNOWN = (0, 1)


class Hints(NamedTuple):
    """Named like the options, for which 0 is no hint."""

    item_size: int = 0
    item_type: int = 0
    row_items: int = 0


def hints_of(view: memoryview | Tensor) -> Hints:
    if isinstance(view, Tensor):
        return _hints(view.itemsize, *_DLPACK_TYPES.get(view.type_code, _UNKNOWN), view.row_items)
    row_items = view.shape[-1] if view.ndim > 1 and view.shape else 0
    return _hints(view.itemsize, *_type_of(view.format), row_items)


@functools.lru_cache
def _type_of(format: str) -> tuple[int, int]:
    item_type, numbers = _BUFFER_TYPES.get(format.lstrip("@=<>!"), _UNKNOWN)
    is_big = format[0] in ">!" or (format[0] != "<" and sys.byteorder == "big")
    return item_type + BIG_ENDIAN * (is_big and item_type != 0), numbers


@functools.lru_cache
def _hints(item_size: int, item_type: int, numbers: int, row_items: int) -> Hints:
    if item_size > _WIDEST_RECORD or (item_size == 1 and not (item_type and row_items)):
        return Hints()
    # Floats of 16 bits are a model's weights. Their rows would tell nothing, and split its batch.
    is_grid = item_type and (item_type, item_size) != (FLOAT, 2)
    return Hints(item_size // numbers, item_type, row_items * numbers if is_grid else 0)


def with_hints(settings: Settings, hints: Hints) -> Settings:
    """If the caller describes the items, the array's own type no longer counts."""
    if not hints.item_size or "item_size" in settings:
        return settings
    return {**hints._asdict(), **settings}
