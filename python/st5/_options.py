"""Keyword options, and how they set up a context."""

import operator
import re
from collections.abc import Mapping
from typing import Any, Literal, TypedDict

from ._errors import ArgumentError
from ._native import Context


class MachineOptions(TypedDict, total=False):
    """Where and how the work runs. None of these changes the bytes that are written."""

    device: str | int | None
    threads: int | None
    memory: int | None
    gather: Literal["auto", "buffer", "image", "carry"] | None
    shape: Literal["auto", "nvidia", "portable", "cpu"] | None
    simd: bool | None


class FormatOptions(TypedDict, total=False):
    """What is written."""

    level: int | None
    block_size: int | None
    segment_size: int | None
    order: Literal["auto", 1, 2, 3, 4, 5, 6, 7, 8, "full"] | None
    filter: str | None
    item_size: int | None
    item_type: Literal["auto", "integer", "float", "integer:big", "float:big"] | None
    row_items: int | None
    coder: Literal["auto", "static", "adaptive", "order0"] | None
    format: Literal[1, 2, 3] | None


class Options(FormatOptions, MachineOptions, total=False):
    """The options of a call that writes st5 data."""


class FileOptions(Options, total=False):
    """The options of a file."""

    cache: int | None
    max_output: int | None


# Each one's st5_option. They are set in this order, since the level also sets the block size.
_NUMBERS = {
    "level": 1,
    "block_size": 2,
    "threads": 3,
    "memory": 4,
    "gather": 5,
    "shape": 6,
    "simd": 7,
    "order": 8,
    "format": 9,
    "segment_size": 10,
    "filter": 11,
    "item_size": 12,
    "coder": 13,
    "max_output": 14,
    "cache": 18,
    "item_type": 24,
    "row_items": 25,
}

_ORDER_SCHINDLER = 16

# st5_item_type
INTEGER, FLOAT, BIG_ENDIAN = 1, 2, 4


def _from_zero(*words: str) -> dict[str, int]:
    return {word: value for value, word in enumerate(words)}


# The words for each enum in st5.h.
_WORDS = {
    "gather": _from_zero("auto", "buffer", "image", "carry"),
    "shape": _from_zero("auto", "nvidia", "portable", "cpu"),
    "order": {"auto": 0, **{str(k): _ORDER_SCHINDLER + k for k in range(1, 9)}, "full": 2},
    "filter": _from_zero(
        *("auto", "none", "x86", "arm64", "planes", "tokens", "ranks"),
        *("columns", "numbers", "columns+numbers", "no-columns", "no-numbers"),
    ),
    "coder": _from_zero("auto", "static", "adaptive", "order0"),
    "item_type": {
        **_from_zero("auto", "integer", "float"),
        "integer:big": INTEGER + BIG_ENDIAN,
        "float:big": FLOAT + BIG_ENDIAN,
    },
}
_FILTER_PLANES = 256

# These change from call to call, so a context is not kept for each value. With their defaults.
PER_CALL = {"item_size": 0, "item_type": 0, "row_items": 0, "max_output": (1 << 64) - 1}

# st5_operation
TRANSFORM, COMPRESS, DECOMPRESS = 1, 2, 3
# st5_action
RUN, FLUSH, FINISH = 0, 1, 2

Settings = dict[str, Any]


def settle(options: Mapping[str, object], kind: type, base: Settings) -> Settings:
    """Lays `options`, which must be of the TypedDict `kind`, over `base`. None changes nothing."""
    settings = base.copy()
    for name, value in options.items():
        if name not in kind.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value is not None:
            settings[name] = str(value) if name == "device" else _as_number(name, value)
    return settings


def as_count(name: str, value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not 0 <= number < 1 << 63:
        raise ArgumentError(f"{name} cannot be {number}")
    return number


def _as_number(name: str, value: object) -> int:
    words = _WORDS.get(name)
    if words is None:
        return as_count(name, value)
    word = str(value)
    if word in words:
        return words[word]
    if name == "filter" and (planes := re.fullmatch("planes:([0-9]{1,2})", word)):
        return _FILTER_PLANES + int(planes[1])
    choices = [*words, "planes:WIDTH"] if name == "filter" else words
    raise ArgumentError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def new_context(settings: Settings) -> Context:
    context = Context(settings.get("device", "auto"))
    for name, number in _NUMBERS.items():
        if name in settings:
            context.set_option(number, settings[name])
    if "gpu" in settings:  # that of the call's arrays
        context.attach(settings["gpu"])
    return context


def adjust(context: Context, old: Settings, new: Settings) -> None:
    """For settings that differ only in PER_CALL."""
    for name, default in PER_CALL.items():
        if (value := new.get(name, default)) != old.get(name, default):
            context.set_option(_NUMBERS[name], value)


def try_out(context: Context) -> None:
    """Options that contradict each other, and a missing device, fail only a call with work."""
    context.convert(COMPRESS, memoryview(b"\0"), context.bound(1))


def free_buffers(context: Context, settings: Settings) -> None:
    """Setting the limit frees them, and unlike destroying the context, keeps a GPU started."""
    context.set_option(_NUMBERS["memory"], settings.get("memory", 0))
