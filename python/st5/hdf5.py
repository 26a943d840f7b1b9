"""The filter for h5py. Importing this module is enough to read datasets that use it."""

import os
from pathlib import Path

import h5py

from ._stored_options import checked

__all__ = ["FILTER_ID", "PLUGIN_PATH", "St5"]

FILTER_ID = 54535  # from the range that HDF5 keeps for private use
PLUGIN_PATH = str(Path(__file__).resolve().with_name("hdf5_plugin"))


class St5(h5py.filters.FilterRefBase):  # type: ignore[misc]  # h5py has no types
    """For `create_dataset(..., **St5(level=7))`, or `compression=St5(level=7)`."""

    filter_id = FILTER_ID

    def __init__(self, level: int | None = None) -> None:
        self.filter_options = (checked({"level": level}).get("level", 0),)


# First, since HDF5 1.10 ends its search at a folder that is missing, as its default one often is.
h5py.h5pl.prepend(os.fsencode(PLUGIN_PATH))
