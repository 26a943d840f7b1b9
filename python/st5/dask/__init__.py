"""One huge file, spread over the workers of a `distributed` cluster."""

import functools
from typing import Any, Unpack

from dask.base import tokenize
from dask.delayed import Delayed, delayed
from distributed import Client

from .._buffers import bound, check_output_size, compress
from .._errors import ArgumentError
from .._options import MachineOptions, Options, as_count
from ._cluster import assemble
from ._groups import group_segments, restore_group
from ._location import Path, Source, locate
from ._target import check_target

__all__ = ["compress_file", "decompress_file", "read_bytes"]

# A multiple of every level's segment size.
_PART_SIZE = 256 << 20


def compress_file(
    source: Path,
    target: Path,
    *,
    client: Client | None = None,
    part_size: int = _PART_SIZE,
    storage_options: dict[str, Any] | None = None,
    target_options: dict[str, Any] | None = None,
    **options: Unpack[Options],
) -> int:
    """Compresses each `part_size` bytes of `source` into a frame, and returns the archive's size.

    `target` appears only once it is whole. `storage_options` go to the source's file system, and
    `target_options` to the target's.
    """
    step = _checked_part_size(part_size)
    original = Source(locate(source, storage_options))
    archive = locate(target, target_options)
    starts = range(0, max(original.size, 1), step)
    # This also refuses a bad option here, not on a worker.
    check_target(archive, len(starts) * bound(min(step, original.size), **options))
    parts = [functools.partial(_compress_part, original, start, step, options) for start in starts]
    return assemble(client, parts, original, archive)


def decompress_file(
    source: Path,
    target: Path,
    *,
    client: Client | None = None,
    part_size: int = _PART_SIZE,
    max_output: int | None = None,
    storage_options: dict[str, Any] | None = None,
    target_options: dict[str, Any] | None = None,
    **options: Unpack[MachineOptions],
) -> int:
    """Restores any archive, in groups of segments of up to `part_size`, and returns its size."""
    archive = Source(locate(source, storage_options))
    groups = group_segments(archive, _checked_part_size(part_size), options)
    size = groups[-1].end
    check_output_size(size, max_output)
    restored = locate(target, target_options)
    check_target(restored, size)
    parts = [functools.partial(restore_group, archive, group, None, options) for group in groups]
    return assemble(client, parts, archive, restored, [group.start for group in groups])


def read_bytes(
    source: Path,
    *,
    part_size: int = _PART_SIZE,
    delimiter: bytes | None = None,
    storage_options: dict[str, Any] | None = None,
    **options: Unpack[MachineOptions],
) -> list[Delayed]:
    """The content, as a delayed `bytes` for each group of segments of up to `part_size`.

    With a `delimiter`, each boundary moves forwards to where splitting the whole content cuts.
    """
    location = locate(source, storage_options)
    archive = Source(location)
    token = tokenize(location.system, location.path, archive.version, delimiter, options)
    return [
        delayed(functools.partial(restore_group, archive, group, delimiter, options))(
            dask_key_name=(f"st5-read-{token}", group.start, group.end)
        )
        for group in group_segments(archive, _checked_part_size(part_size), options)
    ]


def _checked_part_size(part_size: int) -> int:
    if as_count("part_size", part_size) == 0:
        raise ArgumentError("part_size cannot be 0")
    return part_size


def _compress_part(original: Source, start: int, step: int, options: Options) -> bytes:
    size = min(step, original.size - start)
    is_last = start + size == original.size
    with original.open() as file:
        file.seek(start)
        content = file.read(size + is_last)  # one more shows a size that is false, as in /proc
    if len(content) != size:
        raise OSError(f"{original.location.path!r} does not have the size that it states")
    return compress(content, **options)
