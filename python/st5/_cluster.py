"""Has a cluster's workers make the parts of a file, and joins them in order."""

import contextlib
import errno
import os
import posixpath
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import IO, Any, TypeAlias, cast

from distributed import Client, get_client
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from ._errors import ArgumentError

Path: TypeAlias = str | os.PathLike[str]
Part: TypeAlias = Callable[[], bytes]

# One for each worker thread to make, and one that waits for its turn to be written.
_PARTS_PER_THREAD = 2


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
    held: deque[Any] = deque()
    try:
        join = _join_on_workers if target.is_mounted else _join_here
        size = join(client, _in_order(client, parts, held), partial)
        if source.version() != version:
            raise OSError(f"{source.path!r} changed while it was read")
        target.system.mv(partial.path, target.path)
    except BaseException:
        with contextlib.suppress(FileNotFoundError):
            target.system.rm_file(partial.path)
        client.cancel(list(held))  # type: ignore[no-untyped-call]
        raise
    return size


def _most_in_flight(client: Client) -> int:
    threads = client.nthreads().values()  # type: ignore[no-untyped-call]
    return _PARTS_PER_THREAD * max(1, int(sum(threads)))


def _make(part: Part) -> bytes:
    return part()


def _in_order(client: Any, parts: Sequence[Part], held: deque[Any]) -> Iterator[Any]:
    """Yields a future for each part, with a bounded number started ahead.

    The scheduler makes again any part that a dead worker held, and it comes out the same.
    """
    for part in parts:
        held.append(client.submit(_make, part, key=f"st5-part-{uuid.uuid4().hex}"))
        while len(held) >= _most_in_flight(client):
            yield held.popleft()
    while held:
        yield held.popleft()


def _join_here(client: Any, futures: Iterator[Any], partial: Location) -> int:
    """An object store takes a file only in order, so the parts pass through the client."""
    size = 0
    with partial.system.open(partial.path, "wb") as file:
        for future in futures:
            part = future.result()
            file.write(part)
            size += len(part)
    return size


def _write_at(part: bytes, path: str, offset: int) -> None:
    # This mode never creates the file, so a worker that outlives a failed run leaves nothing.
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(part)


def _join_on_workers(client: Any, futures: Iterator[Any], partial: Location) -> int:
    """Each part is written by the worker that holds it, once the sizes before it are known."""
    size = 0
    writes: deque[Any] = deque()
    with open(partial.path, "xb") as file:
        for future in futures:
            length = client.submit(len, future, priority=1).result()
            writes.append(client.submit(_write_at, future, partial.path, size, priority=1))
            size += length
            while writes and (writes[0].done() or len(writes) > _most_in_flight(client) // 2):
                writes.popleft().result()
        client.gather(list(writes))
        os.fsync(file.fileno())
    if partial.size() != size:
        raise OSError(errno.EIO, "the workers do not share the target's file system", partial.path)
    return size
