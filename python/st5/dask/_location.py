"""A file on one of fsspec's file systems, and a source that must not change."""

import contextlib
import functools
import os
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

import cloudpickle
from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.cached import CachingFileSystem
from fsspec.implementations.dirfs import DirFileSystem
from fsspec.implementations.local import LocalFileSystem

from .._errors import ArgumentError

Path: TypeAlias = str | os.PathLike[str]

# What file systems call a size, a tag of the content and a time of change. fsspec's own `ukey`
# is a constant over HTTP, and elsewhere covers the time of access, which our reads change.
_VERSION_FIELDS = {
    *("size", "etag", "content-md5", "digest", "generation", "sha"),
    *("mtime", "last_modified", "last-modified", "lastmodified", "modificationtime"),
    *("modified", "modify", "updated", "created"),
}


@dataclass(frozen=True)
class Location:
    system: Any
    path: str

    @property
    def is_mounted(self) -> bool:
        return isinstance(self.system, LocalFileSystem)

    @property
    def layers(self) -> list[Any]:
        """The file system, and then each that it wraps."""
        layers = [self.system]
        while isinstance(inner := getattr(layers[-1], "fs", None), AbstractFileSystem):
            layers.append(inner)
        return layers

    @property
    def bare(self) -> "Location":
        """The same file, past any caches and folders that wrap its file system."""
        system, path = self.system, self.path
        while isinstance(system, CachingFileSystem | DirFileSystem):
            path = system._join(path) if isinstance(system, DirFileSystem) else path
            system = system.fs
        return _resolved(system, path)

    def has_protocol(self, name: str) -> bool:
        protocol = self.layers[-1].protocol
        return name in ((protocol,) if isinstance(protocol, str) else protocol)

    def info(self) -> dict[str, Any]:
        """Of a regular file, as it is now. A cached listing of any folder could answer instead."""
        for layer in self.layers:
            layer.invalidate_cache()
        info: dict[str, Any] = self.system.info(self.path)
        if info["type"] != "file":
            raise ArgumentError(f"{self.path!r} is not a regular file")
        return info

    def exists(self) -> bool:
        try:
            self.info()
        except FileNotFoundError:
            return False
        return True


def _resolved(system: Any, path: str) -> Location:
    return Location(system, os.path.realpath(path) if isinstance(system, LocalFileSystem) else path)


def locate(path: Path, storage_options: dict[str, Any] | None) -> Location:
    return _resolved(*url_to_fs(os.fspath(path), **(storage_options or {})))


def _version(info: dict[str, Any]) -> dict[str, object]:
    return {name: value for name, value in info.items() if name.lower() in _VERSION_FIELDS}


class Source:
    """A file as it was when a run began. Tasks read that version, or fail."""

    def __init__(self, location: Location) -> None:
        info = location.info()
        if info["size"] is None:
            raise ArgumentError(f"{location.path!r} has no known size, so it cannot be split")
        self._pickled_location = cloudpickle.dumps(location)
        self.size = int(info["size"])
        self.version = _version(info)

    @functools.cached_property
    def location(self) -> Location:
        """Made inside a task, whose errors reach the client. One in unpickling it hangs the run."""
        location: Location = pickle.loads(self._pickled_location)
        return location

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "location"}

    def check(self) -> None:
        if _version(self.location.info()) != self.version:
            raise OSError(f"{self.location.path!r} changed while it was read")

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        self.check()
        try:
            with self.location.system.open(self.location.path, "rb", cache_type="none") as file:
                yield file
        finally:
            self.check()  # also after a failure, which a change would explain
