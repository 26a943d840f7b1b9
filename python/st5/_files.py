"""File objects, after lzma's."""

import builtins
import io
import os
from typing import IO, Literal, TypeAlias, Unpack, cast, overload

from ._contexts import borrow, with_defaults
from ._options import FileOptions, try_out
from ._reader import Reader
from ._views import Buffer, on_host, writable
from ._writer import Writer

FileOrPath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes] | IO[bytes]
BinaryMode: TypeAlias = Literal["r", "rb", "w", "wb", "x", "xb", "a", "ab"]
TextMode: TypeAlias = Literal["rt", "wt", "xt", "at"]

# Each refill costs a few calls in Python.
_BUFFER_BYTES = 256 << 10


class St5File(io.BufferedIOBase):
    """A binary file that compresses what is written to it, or restores what is read.

    `filename` is a path, or a binary file object, which is left open. Mode "a" adds a frame.
    """

    _file: IO[bytes] | None = None
    _owns_file = False
    _reader: "io.BufferedReader[Reader] | None" = None
    _writer: Writer | None = None

    def __init__(
        self, filename: FileOrPath, mode: BinaryMode = "r", **options: Unpack[FileOptions]
    ) -> None:
        if mode not in ("r", "rb", "w", "wb", "x", "xb", "a", "ab"):
            raise ValueError(f"invalid mode: {mode!r}")
        self._reads = mode[0] == "r"
        settings = with_defaults(options, FileOptions)
        loan = borrow(settings)
        if not self._reads:
            try_out(loan.context)  # now, so that a bad option does not empty the file
        if isinstance(filename, str | bytes | os.PathLike):
            # Unbuffered, so that a forked child has nothing to write again.
            self._file = builtins.open(filename, mode[0] + "b", buffering=0)  # noqa: SIM115
            self._owns_file = True
        elif hasattr(filename, "read" if self._reads else "write"):
            self._file = filename
        else:
            raise TypeError("filename must be a str, bytes, file or PathLike object")
        if self._reads:
            self._reader = io.BufferedReader(Reader(loan, self._file), _BUFFER_BYTES)
        else:
            self._writer = Writer(loan, self._file)

    def close(self) -> None:
        file, reader, writer = self._file, self._reader, self._writer
        self._file = self._reader = self._writer = None
        if file is None:
            return
        try:
            if writer is not None:
                writer.close()
            if reader is not None:
                reader.close()
        finally:
            if self._owns_file:
                file.close()

    @property
    def closed(self) -> bool:
        return self._file is None

    def _open_file(self) -> IO[bytes]:
        if self._file is None:
            raise ValueError("I/O operation on closed file")
        return self._file

    def _open_reader(self) -> "io.BufferedReader[Reader]":
        if self._reader is None:
            self._open_file()
            raise io.UnsupportedOperation("the file is not open for reading")
        return self._reader

    @property
    def name(self) -> str:
        return self._open_file().name

    @property
    def mode(self) -> str:
        return "rb" if self._reads else "wb"

    def fileno(self) -> int:
        return self._open_file().fileno()

    def readable(self) -> bool:
        self._open_file()
        return self._reads

    def writable(self) -> bool:
        return not self.readable()

    def seekable(self) -> bool:
        return self.readable() and self._open_reader().seekable()

    def flush(self) -> None:
        """Does nothing, as in lzma. The archive is whole once the file is closed."""
        self._open_file()

    def peek(self, size: int = -1, /) -> bytes:
        return self._open_reader().peek(size)

    def read(self, size: int | None = -1, /) -> bytes:
        return self._open_reader().read(size)

    def read1(self, size: int = -1, /) -> bytes:
        reader = self._open_reader()
        reader.peek()  # or read1() would go round the buffer, however little it is asked for
        return reader.read1(size)

    def readinto(self, buffer: Buffer, /) -> int:
        return self._open_reader().readinto(on_host(writable(buffer)))

    def readline(self, size: int | None = -1, /) -> bytes:
        return self._open_reader().readline(size)

    def write(self, data: Buffer, /) -> int:
        writer = self._writer
        if writer is None:
            self._open_file()
            raise io.UnsupportedOperation("the file is not open for writing")
        return writer.write(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return self._open_reader().seek(offset, whence)

    def tell(self) -> int:
        return self._open_reader().tell() if self._writer is None else self._writer.position


@overload
def open(
    filename: FileOrPath, mode: BinaryMode = "rb", **options: Unpack[FileOptions]
) -> St5File: ...
@overload
def open(
    filename: FileOrPath,
    mode: TextMode,
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Unpack[FileOptions],
) -> io.TextIOWrapper: ...
def open(
    filename: FileOrPath,
    mode: BinaryMode | TextMode = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **options: Unpack[FileOptions],
) -> St5File | io.TextIOWrapper:
    """Opens an archive in binary or text mode, as `lzma.open` does."""
    if mode not in ("rt", "wt", "xt", "at"):
        if (encoding, errors, newline) != (None, None, None):
            raise ValueError("encoding, errors and newline need a text mode")
        return St5File(filename, cast(BinaryMode, mode), **options)
    encoding = io.text_encoding(encoding)
    # As with the other options, a bad one must not empty the file.
    io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)
    file = St5File(filename, cast(BinaryMode, mode[0]), **options)
    text = io.TextIOWrapper(file, encoding, errors, newline)
    if file._writer is not None:
        file._writer.serve(text)
    return text
