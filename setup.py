"""Builds the Python extension and the HDF5 plugin, each with the library inside it."""

import os
import re
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# The library is the same for every Python, so their builds share this folder.
LIBRARY_FOLDER = "build/for-wheels"
ARCHIVES = [f"{LIBRARY_FOLDER}/libst5.a", f"{LIBRARY_FOLDER}/os.a"]
HAS_STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")


class BuildWithLibrary(build_ext):
    def build_extensions(self) -> None:
        # These leave no need for OpenCL's headers, nor for libxxhash at run time.
        self_contained = "-Ilibst5/package/standin -DXXH_INLINE_ALL"
        self.spawn(
            [
                "make",
                f"-j{self.parallel or len(os.sched_getaffinity(0))}",
                f"BUILD={LIBRARY_FOLDER}",
                f"CFLAGS=-O2 {os.environ.get('CFLAGS', '')}",
                f"CPPFLAGS={self_contained} {os.environ.get('CPPFLAGS', '')}",
                *ARCHIVES,
            ],
        )
        super().build_extensions()


def with_library(name: str, folder: str) -> Extension:
    return Extension(
        name,
        sources=sorted(map(str, Path(folder).glob("*.c"))),
        depends=[*map(str, Path(folder).glob("*.h")), *ARCHIVES],
        extra_objects=ARCHIVES,
        include_dirs=[".", "libst5"],
        libraries=["dl"],
        extra_compile_args=["-std=c11", "-pthread", "-fvisibility=hidden", "-g0"],
        # Hiding the library's names keeps it apart from any other libst5 in the process.
        extra_link_args=["-pthread", "-Wl,--exclude-libs,ALL", "-Wl,-z,nodelete"],
        py_limited_api=HAS_STABLE_ABI,
    )


setup(
    version=re.findall(r'define ST5_VERSION "(.*)"', Path("libst5/st5.h").read_text())[0],
    package_dir={"": "python"},
    packages=["st5", "st5.dask"],
    package_data={"st5": ["py.typed", "*.pyi"]},
    ext_modules=[
        with_library("st5._native", "python/native"),
        with_library("st5.hdf5_plugin.libh5st5", "hdf5"),  # no module: HDF5 loads it
    ],
    cmdclass={"build_ext": BuildWithLibrary},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if HAS_STABLE_ABI else {},
)
