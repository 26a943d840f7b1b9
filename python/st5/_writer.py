"""Compresses what it is given into a file."""

import errno
import io
import os
import threading
from typing import IO

from ._contexts import Loan, borrow
from ._errors import ArgumentError
from ._native import Context
from ._options import Settings, try_out
from ._views import Buffer, readable

# Between pieces, signals are handled and the output is written, which bounds what is held.
_PIECE_BYTES = 1 << 20


class Writer:
    def __init__(self, settings: Settings) -> None:
        self._loan: Loan | None = borrow(settings)
        try_out(self._context)
        self._context.begin_stream()
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._errno = errno.EIO
        self.position = 0

    @property
    def _context(self) -> Context:
        if self._loan is None:
            raise ValueError("I/O operation on closed file")
        return self._loan.context

    def write(self, file: IO[bytes], data: Buffer) -> int:
        if self._process != os.getpid():
            raise ArgumentError("the file was opened before a fork")
        view, _ = readable(data)
        with self._lock:
            for start in range(0, len(view), _PIECE_BYTES):
                piece = view[start : start + _PIECE_BYTES]
                self._context.write_stream(piece)
                self.position += len(piece)
                self._deliver(self._context, file)
        return len(view)

    def finish(self, file: IO[bytes]) -> None:
        """Ends the archive. In a forked child, that is left to the parent."""
        if self._process != os.getpid():
            return
        with self._lock:
            loan, self._loan = self._loan, None
            if loan is None:
                return
            loan.context.end_stream()
            self._deliver(loan.context, file)
        loan.context.close_file()
        loan.note_job(self.position)
        loan.give_back()

    def _deliver(self, context: Context, file: IO[bytes]) -> None:
        try:
            is_whole = context.deliver(file.write, isinstance(file, io.RawIOBase))
        except OSError as error:
            self._errno = error.errno or errno.EIO
            raise
        if not is_whole:
            raise OSError(self._errno, "the archive is incomplete, since an earlier write failed")
