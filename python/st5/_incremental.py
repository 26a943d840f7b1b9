"""Objects that take their input in pieces, after lzma's."""

import os
import threading
from typing import Unpack

from ._contexts import Loan, borrow, with_defaults
from ._errors import ArgumentError
from ._options import (
    COMPRESS,
    DECOMPRESS,
    FINISH,
    FLUSH,
    RUN,
    MachineOptions,
    Options,
    as_count,
    try_out,
)
from ._views import Buffer, contiguous

# st5_stream_state
_NEEDS_INPUT, _ENDED = 0, 2


class _Stream:
    """Has a context until it ends."""

    def __init__(self, loan: Loan, operation: int) -> None:
        loan.context.begin_stream(operation)
        self._loan = loan
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._size = 0
        self._has_ended = False

    def _code(
        self, data: bytes | memoryview, action: int, most_output: int = -1
    ) -> tuple[bytes, int, int]:
        """Returns the output, the state, and how much of `data` is left."""
        if self._process != os.getpid():
            raise ArgumentError("the stream was begun before a fork")
        context = self._loan.context
        state, left = context.code(data, action, most_output)
        output = context.take_output()
        self._size += len(data) + len(output)
        if state == _ENDED:
            self._has_ended = True
            context.close_file()
            self._loan.note_job(self._size)
            self._loan.give_back()
        return output, state, left


class Compressor(_Stream):
    """Makes one archive of many pieces: the bytes that `compress` would of them joined."""

    def __init__(self, **options: Unpack[Options]) -> None:
        loan = borrow(with_defaults(options, Options))
        try_out(loan.context)
        super().__init__(loan, COMPRESS)

    def compress(self, data: Buffer, /) -> bytes:
        """Returns the next part of the archive, which is often empty."""
        return self._encode(data if type(data) is bytes else contiguous(data), RUN)

    def flush(self) -> bytes:
        """Returns the rest of the archive, and ends the compressor's use."""
        return self._encode(b"", FINISH)

    def _encode(self, data: bytes | memoryview, action: int) -> bytes:
        with self._lock:
            if self._has_ended:
                raise ArgumentError("the compressor has been flushed")
            return self._code(data, action)[0]


class Decompressor(_Stream):
    """Restores one frame. What follows it is left in `unused_data`."""

    check = "xxh3"

    def __init__(self, *, max_output: int | None = None, **options: Unpack[MachineOptions]) -> None:
        settings = with_defaults(options, MachineOptions)
        if max_output is not None:
            settings["max_output"] = as_count("max_output", max_output)
        super().__init__(borrow(settings), DECOMPRESS)
        self._unread = memoryview(b"")
        self._needs_input = True

    def decompress(self, data: Buffer, max_length: int = -1) -> bytes:
        """Returns what the input so far gives, up to `max_length` bytes, and keeps the rest."""
        view = contiguous(data)
        with self._lock:
            if self._has_ended:
                raise EOFError("already at the end of the frame")
            is_callers = not self._unread
            if not is_callers:
                view = memoryview(b"".join((self._unread, view))) if view else self._unread
            output, state, left = self._code(view, FLUSH, max_length)
            rest = view[len(view) - left :]
            self._unread = memoryview(bytes(rest)) if is_callers else rest
            self._needs_input = state == _NEEDS_INPUT
            return output

    @property
    def eof(self) -> bool:
        """Whether the whole frame has been restored, checked and returned."""
        return self._has_ended

    @property
    def needs_input(self) -> bool:
        """False if `decompress` can give more with no new input."""
        return self._needs_input

    @property
    def unused_data(self) -> bytes:
        return bytes(self._unread) if self._has_ended else b""
