"""A block-sorting compressor that uses a GPU where there is one."""

from importlib.util import find_spec as _find_spec

from ._buffers import (
    bound,
    compress,
    compress_many,
    content_size,
    decompress,
    decompress_many,
    inverse,
    inverse_block,
    transform,
    transform_block,
)
from ._contexts import Device, configure, devices
from ._errors import (
    ArgumentError,
    DataError,
    DeviceError,
    LimitError,
    OutOfMemoryError,
    St5Error,
    TruncatedError,
)
from ._files import St5File, open
from ._incremental import Compressor, Decompressor
from ._native import version as __version__
from ._options import FileOptions, FormatOptions, MachineOptions, Options

__all__ = [
    "ArgumentError",
    "Compressor",
    "DataError",
    "Decompressor",
    "Device",
    "DeviceError",
    "FileOptions",
    "FormatOptions",
    "LimitError",
    "MachineOptions",
    "Options",
    "OutOfMemoryError",
    "St5Error",
    "St5File",
    "TruncatedError",
    "__version__",
    "bound",
    "compress",
    "compress_many",
    "configure",
    "content_size",
    "decompress",
    "decompress_many",
    "devices",
    "inverse",
    "inverse_block",
    "open",
    "transform",
    "transform_block",
]

# fsspec has no entry point for compressors, so importing st5 is what registers it.
if _find_spec("fsspec"):
    from . import _fsspec  # noqa: F401
