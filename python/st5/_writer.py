"""Compresses what it is given into a file, and sees that the archive is whole at exit."""

import atexit
import contextlib
import errno
import io
import os
import threading
import weakref
from typing import IO

from ._contexts import Loan
from ._errors import ArgumentError
from ._options import COMPRESS, FINISH
from ._views import Buffer, contiguous

# Between pieces, signals are handled and the output is written, which bounds what is held.
_PIECE_BYTES = 1 << 20


class Writer:
    def __init__(self, loan: Loan, file: IO[bytes]) -> None:
        loan.context.begin_stream(COMPRESS)
        self._loan = loan
        self._file = file
        self._lock = threading.RLock()
        self._errno = errno.EIO
        self._is_streaming = True
        self._is_closed = False
        self._is_inherited = False
        self._text: weakref.ref[io.TextIOWrapper] | None = None
        self.position = 0
        _open_writers.add(self)

    def serve(self, text: io.TextIOWrapper) -> None:
        self._text = weakref.ref(text)
        self._binary = text.buffer  # so that the collector cannot close it before `text`

    def write(self, data: Buffer) -> int:
        view = data if type(data) is bytes else contiguous(data)
        size = len(view)
        with self._lock:
            if self._is_streaming and size <= _PIECE_BYTES:
                self.position += size
                if self._loan.context.write_stream(view):
                    self._deliver()
            elif self._is_streaming:
                for start in range(0, size, _PIECE_BYTES):
                    self.write(memoryview(view)[start : start + _PIECE_BYTES])
            else:
                self._write_late(view)
        return size

    def _write_late(self, data: Buffer) -> None:
        """Other exit handlers may still write, and nobody may close: so each write is a frame."""
        if self._is_inherited:
            raise ArgumentError("the file was opened before a fork")
        if self._is_closed:
            raise ValueError("I/O operation on closed file")
        self._loan.context.begin_stream(COMPRESS)
        self._is_streaming = True
        self.write(data)
        self._make_whole()

    def _end_frame(self) -> None:
        if self._is_streaming:
            self._is_streaming = False
            self._loan.context.code(b"", FINISH)
            self._deliver()
            self._loan.context.close_file()

    def _make_whole(self) -> None:
        self._end_frame()
        if hasattr(self._file, "flush"):
            self._file.flush()

    def close(self) -> None:
        """Ends the archive. In a forked child, that is left to the parent."""
        _open_writers.discard(self)
        with self._lock:
            if self._is_closed or self._is_inherited:
                return
            self._is_closed = True
            self._end_frame()
        self._loan.note_job(self.position)
        self._loan.give_back()

    def prepare_for_exit(self) -> None:
        if text := self._text and self._text():
            with contextlib.suppress(ValueError):  # it is detached
                text.reconfigure(write_through=True)
        with self._lock:
            self._make_whole()

    def leave_to_parent(self) -> None:
        self._lock = threading.RLock()
        self._is_streaming = False
        self._is_inherited = True

    def _deliver(self) -> None:
        file = self._file
        try:
            is_whole = self._loan.context.deliver(file.write, isinstance(file, io.RawIOBase))
        except OSError as error:
            self._errno = error.errno or errno.EIO
            raise
        if not is_whole:
            raise OSError(self._errno, "the archive is incomplete, since an earlier write failed")


# This also keeps their files from being collected, and so closed, before them.
_open_writers: set[Writer] = set()


def _prepare_for_exit() -> None:
    """The interpreter's own cleanup closes files in any order, and some never."""
    with contextlib.ExitStack() as steps:  # all run, whichever fail
        for writer in _open_writers.copy():
            steps.callback(writer.prepare_for_exit)


def _leave_to_parent() -> None:
    while _open_writers:
        _open_writers.pop().leave_to_parent()


atexit.register(_prepare_for_exit)
os.register_at_fork(after_in_child=_leave_to_parent)
