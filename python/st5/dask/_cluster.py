"""Has a cluster's workers make the parts of a file, and joins them in order."""

import contextlib
import functools
import os
import threading
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from typing import IO, Any, TypeAlias

from distributed import Client, as_completed, get_client

from .._errors import ArgumentError
from ._access import access_of, can_grant_remote
from ._location import Location, Source
from ._target import beside, create_mounted, create_remote, publish

Part: TypeAlias = Callable[[], bytes]

# One being made, one whose size is on its way to the client, and one waiting to be written.
_PARTS_PER_THREAD = 3
# A future calls back once, but ends twice if its worker dies in between.
_RECHECK_SECONDS = 1.0


def assemble(
    client: Client | None,
    parts: Sequence[Part],
    source: Source,
    target: Location,
    offsets: Sequence[int] | None = None,
) -> int:
    """Writes the parts under a temporary name, and renames that if the source has not changed.

    `offsets` says where each part goes, if that is known beforehand.
    """
    client = client or get_client()
    bare_source, bare_target = source.location.bare, target.bare
    if bare_source == bare_target:
        raise ArgumentError("the source and the target are the same file")
    access = access_of(bare_source)
    if bare_target.is_mounted or can_grant_remote(bare_target):
        target = bare_target  # a wrapper would make the file with the default mode
    partial = beside(target, "partial")
    try:
        if target.is_mounted:
            with create_mounted(partial, access):
                if offsets is not None:
                    size = _write_at_once(client, parts, offsets, partial.path)
                else:
                    size = _write_on_workers(client, deque(parts), partial.path)
        else:
            with create_remote(partial, access) as file:
                size = _write_here(client, deque(parts), file)
        source.check()
        publish(partial, target, size)
    except BaseException:
        with contextlib.suppress(FileNotFoundError):
            target.system.rm_file(partial.path)
        raise
    return size


def _most_in_flight(client: Client) -> int:
    threads = client.nthreads().values()  # type: ignore[no-untyped-call]
    return _PARTS_PER_THREAD * max(1, int(sum(threads)))


def _make(part: Callable[[], object]) -> object:
    return part()


def _start(client: Any, part: Callable[[], object]) -> Any:
    """The scheduler makes again any part that a dead worker held, and it comes out the same."""
    return client.submit(_make, part, key=f"st5-part-{uuid.uuid4().hex}")


def _write_here(client: Any, parts: deque[Part], file: IO[bytes]) -> int:
    """An object store takes a file only in order, so the parts pass through the client."""
    size = 0
    started: deque[Any] = deque()
    try:
        while parts or started:
            for _ in range(min(len(parts), _most_in_flight(client) - len(started))):
                started.append(_start(client, parts.popleft()))
            part = started.popleft().result()
            file.write(part)
            size += len(part)
    finally:
        client.cancel(list(started))
    return size


def _write_at(part: bytes, path: str, offset: int) -> None:
    # This mode never creates the file, so a worker that outlives a failed run leaves nothing.
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(part)
        file.flush()
        # This starts the disk on it now. Otherwise the final fsync has it all to do, alone.
        os.posix_fadvise(file.fileno(), offset, len(part), os.POSIX_FADV_DONTNEED)


def _make_at(part: Part, path: str, offset: int) -> int:
    content = part()
    _write_at(content, path, offset)
    return len(content)


def _write_at_once(client: Any, parts: Sequence[Part], offsets: Sequence[int], path: str) -> int:
    """No part waits for another, so the disk works from the start."""
    started = [
        _start(client, functools.partial(_make_at, part, path, offset))
        for part, offset in zip(parts, offsets, strict=True)
    ]
    size = 0
    try:
        for written in as_completed(started, loop=client.loop):  # type: ignore[no-untyped-call]
            size += written.result()
            written.release()  # or it would be made again if its worker died
    finally:
        client.cancel(started)
    return size


def _write_on_workers(client: Any, parts: deque[Part], path: str) -> int:
    """Each part is written by the worker that holds it, once the sizes before it are known.

    A small task may queue behind a whole part, so waiting for any one would idle the other workers.
    """
    size = 0
    started: deque[tuple[Any, Any]] = deque()  # the futures of a part and of its length
    writes: list[Any] = []
    has_news = threading.Event()

    def follow_up(*task: object) -> Any:
        future = client.submit(*task, priority=1)
        future.add_done_callback(lambda _: has_news.set())
        return future

    try:
        while parts or started or writes:
            for _ in range(min(len(parts), _most_in_flight(client) - len(started) - len(writes))):
                part = _start(client, parts.popleft())
                started.append((part, follow_up(len, part)))
            has_news.wait(_RECHECK_SECONDS)
            has_news.clear()
            while started and started[0][1].done():
                length = started[0][1].result()
                writes.append(follow_up(_write_at, started.popleft()[0], path, size))
                size += length
            for write in [write for write in writes if write.done()]:
                write.result()
                writes.remove(write)
    finally:
        client.cancel([part for part, _ in started] + writes)
    return size
