"""Has a cluster's workers make the parts of a file, and joins them in order."""

import contextlib
import errno
import os
import posixpath
import threading
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import IO, Any, TypeAlias, cast

from distributed import Client, get_client
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from ._errors import ArgumentError

Path: TypeAlias = str | os.PathLike[str]
Part: TypeAlias = Callable[[], bytes]

# One being made, one whose size is on its way to the client, and one waiting to be written.
_PARTS_PER_THREAD = 3
# A future calls back once, but ends twice if its worker dies in between.
_RECHECK_SECONDS = 1.0


@dataclass(frozen=True)
class Location:
    system: Any
    path: str

    @property
    def is_mounted(self) -> bool:
        return isinstance(self.system, LocalFileSystem)

    def open(self) -> IO[bytes]:
        return cast(IO[bytes], self.system.open(self.path, "rb", cache_type="none"))

    def size(self) -> int:
        return int(self.system.size(self.path))

    def version(self) -> str:
        """Changes when the file does."""
        self.system.invalidate_cache(self.path)
        self.require_file()
        return str(self.system.ukey(self.path))

    def require_file(self) -> None:
        if self.system.info(self.path)["type"] != "file":
            raise ArgumentError(f"{self.path!r} is not a regular file")


def locate(path: Path, storage_options: dict[str, Any] | None) -> Location:
    location = Location(*url_to_fs(os.fspath(path), **(storage_options or {})))
    if location.is_mounted:
        return replace(location, path=os.path.realpath(location.path))
    return location


def assemble(
    client: Client | None, parts: Sequence[Part], source: Location, version: str, target: Location
) -> int:
    """Writes the parts under a temporary name, and renames that if the source has not changed."""
    client = client or get_client()
    if source == target:
        raise ArgumentError("the source and the target are the same file")
    with contextlib.suppress(FileNotFoundError):
        target.require_file()
    name = f".st5-{uuid.uuid4().hex}.partial"
    partial = replace(target, path=posixpath.join(posixpath.dirname(target.path), name))
    try:
        join = _join_on_workers if target.is_mounted else _join_here
        size = join(client, deque(parts), partial)
        if source.version() != version:
            raise OSError(f"{source.path!r} changed while it was read")
        target.system.mv(partial.path, target.path)
    except BaseException:
        with contextlib.suppress(FileNotFoundError):
            target.system.rm_file(partial.path)
        raise
    return size


def _most_in_flight(client: Client) -> int:
    threads = client.nthreads().values()  # type: ignore[no-untyped-call]
    return _PARTS_PER_THREAD * max(1, int(sum(threads)))


def _make(part: Part) -> bytes:
    return part()


def _start(client: Any, part: Part) -> Any:
    """The scheduler makes again any part that a dead worker held, and it comes out the same."""
    return client.submit(_make, part, key=f"st5-part-{uuid.uuid4().hex}")


def _join_here(client: Any, parts: deque[Part], partial: Location) -> int:
    """An object store takes a file only in order, so the parts pass through the client."""
    size = 0
    started: deque[Any] = deque()
    try:
        with partial.system.open(partial.path, "wb") as file:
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


def _join_on_workers(client: Any, parts: deque[Part], partial: Location) -> int:
    with open(partial.path, "xb") as file:
        size = _write_in_place(client, parts, partial.path)
        os.fsync(file.fileno())
    if partial.size() != size:
        raise OSError(errno.EIO, "the workers do not share the target's file system", partial.path)
    return size


def _write_in_place(client: Any, parts: deque[Part], path: str) -> int:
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
