"""Stand-ins for remote file systems, each with the habits of its fsspec driver. They keep their
files in local folders, so that all processes see the same ones."""

import os
import shutil
import time

from fsspec import AbstractFileSystem, register_implementation


class ObjectStore(AbstractFileSystem):
    """It has no rename, so it keeps fsspec's own `mv`."""

    protocol = "objects"
    root_marker = "/"

    def describe(self, facts):
        return {"ETag": str(facts.st_mtime_ns)}

    def info(self, path, **_):
        path = self._strip_protocol(path)
        facts = os.stat(path)
        kind = "directory" if os.path.isdir(path) else "file"
        return {"name": path, "type": kind, "size": facts.st_size, **self.describe(facts)}

    def ls(self, path, detail=True, **_):
        return [self.info(f"{path}/{name}") for name in os.listdir(path)]

    def _open(self, path, mode="rb", **_):
        return open(path, mode)

    def cp_file(self, source, target, **_):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        shutil.copyfile(source, target)

    def _rm(self, path):
        os.remove(path)


class S3(ObjectStore):
    protocol = ("s3", "s3a")


class Azure(ObjectStore):
    """A cached listing of the folder answers `info`, and only its own name drops it."""

    protocol = "abfs"

    def describe(self, facts):
        return {"etag": str(facts.st_mtime_ns), "last_accessed_on": time.time()}

    def ls(self, path, detail=True, **_):
        self.dircache[path] = super().ls(path)
        return self.dircache[path]

    def info(self, path, **_):
        listing = self.dircache.get(self._parent(path), [])
        return next((row for row in listing if row["name"] == path), None) or super().info(path)

    def invalidate_cache(self, path=None):
        self.dircache.clear() if path is None else self.dircache.pop(path, None)


class Sftp(ObjectStore):
    """`info` has the time of access and no mode."""

    protocol = ("sftp", "ssh")
    ftp = os  # paramiko's calls have the same names

    def describe(self, facts):
        return {"time": time.time(), "mtime": facts.st_mtime}

    def cp_file(self, source, target, **_):
        raise NotImplementedError

    def mv(self, source, target):
        os.replace(source, target)


class WebHdfs(ObjectStore):
    """A rename never replaces, and a refusal is silent."""

    protocol = ("webhdfs", "webHDFS")

    def describe(self, facts):
        times = {"accessTime": time.time(), "modificationTime": facts.st_mtime_ns}
        return {"permission": f"{facts.st_mode & 0o777:o}", **times}

    def chmod(self, path, mode):
        os.chmod(path, int(mode, 8))

    def mv(self, source, target):
        if not os.path.exists(target):
            os.rename(source, target)


STORES = {"s3": S3, "abfs": Azure, "sftp": Sftp, "webhdfs": WebHdfs}


def register():
    """This also keeps any real driver from being loaded."""
    for name, store in STORES.items():
        register_implementation(name, store, clobber=True)
