"""A target that appears only once it is whole."""

import contextlib
import errno
import os
import posixpath
import uuid
from collections.abc import Iterator
from typing import IO

from fsspec import AbstractFileSystem

from .._errors import LimitError
from ._access import Access, can_grant_remote, grant_mounted, grant_remote
from ._location import Location

# s3fs moves a file by copying it in parts of 50 MiB, and S3 allows 10,000 parts.
_S3_MOVE_BYTES = 10_000 * (50 << 20)
_OWNER_WRITES = 0o600


def check_target(target: Location, most_bytes: int) -> None:
    """Refuses now what would otherwise fail after all of the work."""
    target.exists()  # refuses a folder
    if target.has_protocol("s3") and most_bytes > _S3_MOVE_BYTES:
        raise LimitError(
            f"the target may have {most_bytes} bytes, and s3fs moves at most"
            f" {_S3_MOVE_BYTES >> 30} GiB"
        )


def beside(target: Location, suffix: str) -> Location:
    name = f".st5-{uuid.uuid4().hex}.{suffix}"
    return Location(target.system, posixpath.join(posixpath.dirname(target.path), name))


@contextlib.contextmanager
def create_mounted(partial: Location, access: Access | None) -> Iterator[None]:
    """Makes an empty file, which others fill meanwhile."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    descriptor = os.open(partial.path, flags, _OWNER_WRITES if access else 0o666)
    try:
        if access:
            grant_mounted(descriptor, access, _OWNER_WRITES)
        yield
        if access:
            grant_mounted(descriptor, access)
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def create_remote(partial: Location, access: Access | None) -> Iterator[IO[bytes]]:
    if access is None or not can_grant_remote(partial):
        with partial.system.open(partial.path, "wb") as file:
            yield file
        return
    _create_private(partial)
    with partial.system.open(partial.path, "ab") as file:
        yield file
    grant_remote(partial, access)


def _create_private(file: Location) -> None:
    """Over SFTP, whoever opened a new file before its mode was set could read all that follows."""
    private = Access(_OWNER_WRITES)
    if not file.has_protocol("sftp"):
        file.system.touch(file.path)
        grant_remote(file, private)
        return
    ftp, folder = file.system.ftp, beside(file, "folder").path
    hidden = Location(file.system, posixpath.join(folder, "new"))
    ftp.mkdir(folder, 0o700)
    try:
        file.system.touch(hidden.path)
        grant_remote(hidden, private)
        ftp.rename(hidden.path, file.path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            ftp.remove(hidden.path)
        ftp.rmdir(folder)


def publish(partial: Location, target: Location, size: int) -> None:
    _require_size(partial, size)
    if target.is_mounted:
        os.replace(partial.path, target.path)
    elif _can_rename(target):
        _rename_over(partial, target)
    else:  # not with fsspec's own mv, which takes a path as a pattern
        target.system.cp_file(partial.path, target.path)
        _require_size(target, size)
        target.system.rm_file(partial.path)
    _require_size(target, size)


def _require_size(file: Location, size: int) -> None:
    if (found := file.info()["size"]) != size:
        raise OSError(errno.EIO, f"the file has {found} of the {size} bytes written", file.path)


def _can_rename(target: Location) -> bool:
    system = target.layers[-1]
    return not system.async_impl and type(system).mv is not AbstractFileSystem.mv


def _rename(old: Location, new: Location) -> None:
    old.system.mv(old.path, new.path)
    if old.exists():  # WebHDFS refuses in its answer, which fsspec drops
        raise OSError(errno.EIO, "the file system refused to rename", old.path, None, new.path)


def _rename_over(partial: Location, target: Location) -> None:
    """Where a rename never replaces, the old target steps aside until the new one is in place."""
    try:
        _rename(partial, target)
    except OSError:
        if not (partial.exists() and target.exists()):
            raise
        aside = beside(target, "old")
        _rename(target, aside)
        try:
            _rename(partial, target)
        except BaseException:
            _rename(aside, target)
            raise
        aside.system.rm_file(aside.path)
