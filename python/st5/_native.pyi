from collections.abc import Callable
from typing import Any, TypeAlias, final, overload

_ReadAt: TypeAlias = Callable[[int, int], bytes]  # (size, offset), like os.pread

_View: TypeAlias = memoryview | Tensor

version: str

def set_main_thread(identifier: int | None, /) -> None:
    """Only its calls look for signals."""

def export_unordered(table: object, array: object, /) -> tuple[object, tuple[int, int]] | None:
    """A capsule and its device, by DLPack's C functions. None if their version is unknown."""

@final
class Tensor:
    """The bytes of a DLPack capsule, which must be contiguous."""

    itemsize: int
    row_items: int  # 0 with fewer than two axes
    type_code: int  # DLPack's
    gpu: int  # CUDA's number, or -1 for the host
    readonly: bool
    def __new__(cls, capsule: object, gpu: int, /) -> Tensor: ...
    def __len__(self) -> int: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Context:
    def __new__(cls, devices: str, /) -> Context: ...
    def attach(self, gpu: int, /) -> None: ...
    def set_option(self, option: int, value: int, /) -> None: ...
    def take_log(self) -> bytes:
        """Records that each end in a zero byte: W for a warning or I, and a line."""

    def list_devices(self) -> bytes:
        """Records that each end in a zero byte, with tabs between their fields."""

    def bound(self, size: int, /) -> int: ...
    def content_size(self, data: _View, /) -> int: ...
    @overload
    def convert(self, operation: int, data: _View, capacity: int, /) -> bytes: ...
    @overload
    def convert(self, operation: int, data: _View, out: _View, /) -> int: ...
    def convert_many(self, operation: int, items: list[tuple[_View, _View | int]], /) -> list[Any]:
        """Takes and gives, for each item, what `convert` does."""

    def convert_block(
        self, operation: int, data: _View, capacity: int, primary_index: int, /
    ) -> tuple[bytes, int]: ...
    def begin_stream(self, operation: int, /) -> None:
        """A stream that restores ends with its first frame."""

    def write_stream(self, data: bytes | memoryview, /) -> bool:
        """Returns whether `deliver` has anything to do."""

    def code(
        self, data: bytes | memoryview, action: int, most_output: int = -1, /
    ) -> tuple[int, int]:
        """Returns the stream's state, and how much of `data` is left. The output waits."""

    def take_output(self) -> bytes: ...
    def deliver(self, write: Callable[[bytes], object], is_raw: bool, /) -> bool:
        """Passes on the stream's output so far. Returns False if `write` has failed before."""

    def open_reader(self, read_at: _ReadAt, archive_size: int, /) -> None: ...
    def load_index(self, read_at: _ReadAt, /) -> int:
        """Returns the size of the content."""

    def read_into(self, read_at: _ReadAt, out: memoryview, offset: int, /) -> int: ...
    def list_segments(self) -> list[tuple[int, int, int]]:
        """The fields of `_reader.Segment`, for each segment and then for the archive's end."""

    def close_file(self) -> None:
        """Closes the reader, or abandons the stream."""
