"""An archive's content, as a raw file."""

import errno
import io
import os
from collections.abc import Callable
from typing import IO, Any, NamedTuple

from ._contexts import Loan, borrow
from ._errors import ArgumentError, TruncatedError
from ._native import Context
from ._options import as_count
from ._views import Buffer, on_host, writable

_UNKNOWN_SIZE = (1 << 64) - 1


class Segment(NamedTuple):
    start: int  # in the content
    frame_start: int  # likewise
    frame_position: int  # in the archive


def _says_it_seeks(file: Any) -> bool:
    # A GzipFile always says so, and over a pipe, would use up its content on the way to its end.
    inner = getattr(file, "fileobj", None)
    return bool(file.seekable()) and (inner is None or _says_it_seeks(inner))


def _extent(file: IO[bytes]) -> tuple[int, int] | None:
    """The file's position and end, or None if it cannot seek. Not all files admit that."""
    try:
        if not _says_it_seeks(file):
            return None
        start = file.tell()
        file.seek(0, io.SEEK_END)
    except (AttributeError, NotImplementedError, TypeError, ValueError):
        return None
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ESPIPE):
            raise
        return None
    return start, file.tell()


def _positioned_reads(
    file: IO[bytes], limit: int | None
) -> tuple[Callable[[int, int], bytes], int]:
    """A function like os.pread on the rest of `file`, or `limit` bytes of it, and their size."""
    extent = _extent(file)
    if extent is None:
        return (lambda size, _: file.read(size)), _UNKNOWN_SIZE
    start, end = extent

    def read_at(size: int, offset: int) -> bytes:
        if type(file) is io.FileIO:  # leaves alone the position, which forked processes share
            return os.pread(file.fileno(), size, start + offset)
        file.seek(start + offset)
        return file.read(size)

    return read_at, end - start if limit is None else limit


class Reader(io.RawIOBase):
    """Opens the archive at the first use, as lzma does, and again in a forked child."""

    _loan: Loan | None = None

    def __init__(self, loan: Loan, file: IO[bytes], limit: int | None = None) -> None:
        self._read_at, self._archive_size = _positioned_reads(file, limit)
        self._loan = loan  # only now that nothing can fail, since `close` also follows a failure
        self._borrowed_in = os.getpid()
        self._opened_in: int | None = None
        self._has_index = False
        self._position = 0
        self._content_size = _UNKNOWN_SIZE
        self._truncation: str | None = None

    def _opened(self) -> Loan:
        if self._loan is None:
            raise ValueError("I/O operation on closed file")
        if self._opened_in == os.getpid():
            return self._loan
        if self._opened_in is not None and not self.seekable():
            raise ArgumentError("the file was opened before a fork, and cannot seek")
        context = self._fresh_context(self._loan)
        self._has_index = False
        try:
            context.open_reader(self._read_at, self._archive_size)
        except TruncatedError as error:
            if not self.seekable():
                raise
            # The index is gone, but the segments before the cut can still be read in order.
            self._truncation = str(error)
            context.open_reader(self._read_at, _UNKNOWN_SIZE)
        self._opened_in = os.getpid()
        return self._loan

    def _fresh_context(self, loan: Loan) -> Context:
        if self._borrowed_in != os.getpid():
            self._loan = loan = borrow(loan.settings)
            self._borrowed_in = os.getpid()
        loan.context.close_file()
        return loan.context

    def _load_index(self) -> Context:
        if not self.seekable():
            raise ArgumentError("the file cannot seek, so the archive's index is out of reach")
        context = self._opened().context
        if self._truncation is not None:
            raise TruncatedError(self._truncation)
        if not self._has_index:
            self._content_size = context.load_index(self._read_at)
            self._has_index = True
        return context

    def list_segments(self) -> list[Segment]:
        """Each segment, and then one that stands for the archive's end."""
        return [Segment(*fields) for fields in self._load_index().list_segments()]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._archive_size != _UNKNOWN_SIZE

    def readinto(self, buffer: Buffer, /) -> int:
        loan = self._opened()
        out = on_host(writable(buffer))
        got = loan.context.read_into(self._read_at, out, self._position)
        self._position += got
        if out and not got and self._truncation is None:
            self._content_size = self._position
        loan.pass_on_log()
        return got

    def readall(self) -> bytes:
        # Growing as it goes, since the size that an archive states is not yet checked.
        content = io.BytesIO()
        piece = memoryview(bytearray(1 << 20))
        while got := self.readinto(piece):
            content.write(piece[:got])
        return content.getvalue()

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        """Stops at either end of the content, as lzma does."""
        self._opened()
        if self._truncation is None or whence == io.SEEK_END:
            self._load_index()
        if whence == io.SEEK_CUR:
            offset += self._position
        elif whence == io.SEEK_END:
            offset += self._content_size
        elif whence != io.SEEK_SET:
            raise ValueError(f"invalid whence: {whence}")
        position = as_count("offset", min(max(offset, 0), self._content_size))
        if self._truncation is not None and position < self._position:
            self._opened_in = None
        self._position = position
        return position

    def close(self) -> None:
        loan, self._loan = self._loan, None
        super().close()
        if loan is not None and self._borrowed_in == os.getpid():
            loan.context.close_file()
            loan.note_job(self._content_size)
            loan.give_back()
