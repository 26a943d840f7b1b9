"""Groups of an archive's segments, which tasks restore apart from each other."""

import bisect
import contextlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

from ._cluster import Location
from ._contexts import with_defaults
from ._errors import TruncatedError
from ._options import MachineOptions
from ._reader import Reader, Segment

_SEARCH_BYTES = 64 << 10


@dataclass(frozen=True)
class Group:
    """A task opens only its group's frames, since a reader loads the index of all that it has."""

    first: Segment
    end: int  # in the content
    frames_end: int  # in the archive, like the next two
    next_frame_end: int  # of the frame that holds the segment after the group
    archive_end: int

    @property
    def start(self) -> int:
        return self.first.start


def group_segments(archive: Location, most: int, options: MachineOptions) -> list[Group]:
    """Each group has at most `most` bytes, or one segment. An empty archive has one group."""
    with archive.open() as file, Reader(file, with_defaults(options, MachineOptions)) as reader:
        segments = reader.list_segments()
    positions = [segment.frame_position for segment in segments]
    last = len(segments) - 1

    def frame_end(number: int) -> int:
        return positions[min(bisect.bisect(positions, positions[number]), last)]

    edges = [0]
    for number in range(1, last):
        if segments[number + 1].start - segments[edges[-1]].start > most:
            edges.append(number)
    return [
        Group(
            segments[first], segments[end].start, frame_end(end - 1), frame_end(end), positions[-1]
        )
        for first, end in pairwise([*edges, last])
    ]


def restore_group(
    archive: Location, group: Group, delimiter: bytes | None, options: MachineOptions
) -> bytes:
    if group.start == group.end:
        return b""
    base = group.first.frame_start
    start, end = group.start - base, group.end - base
    if not delimiter:
        with _frames(archive, group, group.frames_end, options) as content:
            return _read(content, start, end)
    for limit in (group.next_frame_end, group.archive_end):
        with _frames(archive, group, limit, options) as content:
            first = _after(content, start, delimiter) if group.start else 0
            size = content.seek(0, io.SEEK_END)
            part = _read(content, first, max(first, end))
            after = _after(content, end, delimiter)
            part += _read(content, max(first, end), after)
        if after < size or limit == group.archive_end:
            break
    return part


@contextlib.contextmanager
def _frames(
    archive: Location, group: Group, limit: int, options: MachineOptions
) -> Iterator[IO[bytes]]:
    position = group.first.frame_position
    with archive.open() as file:
        file.seek(position)
        reader = Reader(file, with_defaults(options, MachineOptions), limit - position)
        with io.BufferedReader(reader) as content:
            yield content


def _read(content: IO[bytes], start: int, end: int) -> bytes:
    content.seek(start)
    part = content.read(end - start)
    if len(part) != end - start:
        raise TruncatedError("the archive became shorter while it was read")
    return part


def _after(content: IO[bytes], offset: int, delimiter: bytes) -> int:
    """Where the first delimiter from `offset` ends, or with none, where the content does."""
    while True:
        content.seek(offset)
        piece = content.read(_SEARCH_BYTES + len(delimiter))
        if (found := piece.find(delimiter)) >= 0:
            return offset + found + len(delimiter)
        if len(piece) < _SEARCH_BYTES + len(delimiter):
            return offset + len(piece)
        offset += _SEARCH_BYTES
