"""Gives a target its source's permissions, so that nobody gains access."""

import contextlib
import errno
import os
from dataclasses import dataclass

from ._location import Location

_ACL = "system.posix_acl_access"


@dataclass(frozen=True)
class Access:
    mode: int
    # These mean something only on this machine.
    owner: tuple[int, int] | None = None
    acl: bytes | None = None

    @property
    def mode_for_strangers(self) -> int:
        """The mode for a file that has another group, and no ACL."""
        shared = 0 if self.acl else self.mode & self.mode >> 3 & 0o7
        return self.mode & 0o700 | shared * 0o011


def access_of(source: Location) -> Access | None:
    """None where files have no modes, as in object stores and over HTTP."""
    if source.is_mounted:
        facts = os.stat(source.path)
        return Access(facts.st_mode & 0o777, (facts.st_uid, facts.st_gid), _acl_of(source.path))
    if len(source.layers) == 1 and source.has_protocol("sftp"):
        return Access(source.system.ftp.stat(source.path).st_mode & 0o777)
    info = source.info()
    mode = info.get("mode", info.get("permission", info.get("unix.mode")))
    if isinstance(mode, str):
        mode = int(mode, 8) if mode.isdigit() else None
    return None if mode is None else Access(mode & 0o777)


def _acl_of(file: str | int) -> bytes | None:
    try:
        return os.getxattr(file, _ACL)
    except OSError as error:
        if error.errno not in (errno.ENODATA, errno.ENOTSUP):
            raise
    return None


def grant_mounted(descriptor: int, access: Access, more: int = 0) -> None:
    """The file is private so far. On a file system with no owners or modes, it stays so."""
    with contextlib.suppress(OSError):
        has_group = access.owner is not None and _set_owner(descriptor, *access.owner)
        if has_group and access.acl:
            os.setxattr(descriptor, _ACL, access.acl)
        elif _acl_of(descriptor):  # from the folder's default
            os.removexattr(descriptor, _ACL)
        os.fchmod(descriptor, (access.mode if has_group else access.mode_for_strangers) | more)


def _set_owner(descriptor: int, user: int, group: int) -> bool:
    """Returns whether at least the group was set."""
    for new_user in (user, -1):
        with contextlib.suppress(OSError):
            os.fchown(descriptor, new_user, group)
            return True
    return False


def can_grant_remote(target: Location) -> bool:
    """fsspec has no common call for modes, and these two of its file systems have their own."""
    return len(target.layers) == 1 and any(map(target.has_protocol, ("sftp", "webhdfs")))


def grant_remote(target: Location, access: Access) -> None:
    mode = access.mode_for_strangers
    if target.has_protocol("sftp"):
        target.system.ftp.chmod(target.path, mode)
    else:
        target.system.chmod(target.path, f"{mode:o}")
