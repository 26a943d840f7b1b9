"""Makes `.st5` known to fsspec."""

from fsspec.compression import register_compression

from ._files import St5File


class Compression(str):
    """fsspec pickles a file with the name of its compression. Unpickling this name imports st5,
    so that a process that never did, such as a Dask worker, can open the file too."""


register_compression(Compression("st5"), St5File, "st5", force=True)
