"""The library's statuses, as exceptions."""

from typing import NoReturn


class St5Error(Exception):
    """Any failure that the library reports."""


class ArgumentError(St5Error, ValueError):
    """A bad option or argument."""


class OutOfMemoryError(St5Error, MemoryError):
    """An allocation failed, on the host or the device."""


class LimitError(St5Error):
    """Past `max_output`, `memory`, the size of `out`, or a limit of the format."""


class DeviceError(St5Error):
    """The device asked for is missing, or has failed."""


class DataError(St5Error):
    """The input is not st5 data, is damaged, or needs a later release."""


class TruncatedError(DataError, EOFError):
    """The input ends early."""


# By st5_status.
_CLASSES: dict[int, type[St5Error]] = {
    1: ArgumentError,
    2: OutOfMemoryError,
    3: LimitError,
    4: LimitError,
    5: DeviceError,
    6: DeviceError,
    7: DataError,
    8: DataError,
    9: DataError,
    10: TruncatedError,
}


def raise_error(status: int, message: bytes) -> NoReturn:
    """Called by the extension."""
    raise _CLASSES.get(status, St5Error)(message.decode(errors="backslashreplace"))
