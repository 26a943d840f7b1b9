"""Groups of an archive's segments, which tasks restore apart from each other."""

import bisect
import contextlib
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

from .._contexts import borrow, with_defaults
from .._errors import TruncatedError
from .._options import MachineOptions
from .._reader import Reader, Segment
from ._location import Source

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


def _reader(file: IO[bytes], options: MachineOptions, limit: int | None = None) -> Reader:
    return Reader(borrow(with_defaults(options, MachineOptions)), file, limit)


def group_segments(archive: Source, most: int, options: MachineOptions) -> list[Group]:
    """Each group has at most `most` bytes, or one segment. An empty archive has one group."""
    with archive.open() as file, _reader(file, options) as reader:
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
    archive: Source, group: Group, delimiter: bytes | None, options: MachineOptions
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
    archive: Source, group: Group, limit: int, options: MachineOptions
) -> Iterator[IO[bytes]]:
    position = group.first.frame_position
    with archive.open() as file:
        file.seek(position)
        with io.BufferedReader(_reader(file, options, limit - position)) as content:
            yield content


def _read(content: IO[bytes], start: int, end: int) -> bytes:
    content.seek(start)
    part = content.read(end - start)
    if len(part) != end - start:
        raise TruncatedError("the archive became shorter while it was read")
    return part


def _after(content: IO[bytes], offset: int, delimiter: bytes) -> int:
    """Where the first sure delimiter from `offset` ends, or with none, where the content does.

    A match is sure if no earlier one overlaps it: splitting the whole content then cuts there too,
    whatever came before. In three newlines, the last two are no sure match for two newlines.
    """
    shifts = [n for n in range(1, len(delimiter)) if delimiter.startswith(delimiter[n:])]
    not_overlapped = [b"(?<!%s)" % re.escape(delimiter[:n] + delimiter) for n in shifts]
    sure = re.compile(re.escape(delimiter) + b"".join(not_overlapped))
    lead = max(shifts, default=0)
    size = lead + _SEARCH_BYTES + len(delimiter)
    while True:
        content.seek(offset)
        piece = content.read(size)
        if found := sure.search(piece, lead):
            return offset + found.end()
        if len(piece) < size:
            return offset + len(piece)
        offset += _SEARCH_BYTES
