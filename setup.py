"""Builds the Python extension, with the library inside it."""

import os
import re
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithLibrary(build_ext):
    def build_extension(self, extension: Extension) -> None:
        library = self.build_library()
        extension.extra_objects.append(library)
        extension.depends.append(library)
        super().build_extension(extension)

    def build_library(self) -> str:
        folder = os.path.relpath(Path(self.build_temp, "library"))
        library = f"{folder}/libst5.a"
        # These leave no need for OpenCL's headers, nor for libxxhash at run time.
        self_contained = "-Ilibst5/package/standin -DXXH_INLINE_ALL"
        self.spawn(
            [
                "make",
                f"-j{self.parallel or len(os.sched_getaffinity(0))}",
                f"BUILD={folder}",
                f"CFLAGS=-O2 {os.environ.get('CFLAGS', '')}",
                f"CPPFLAGS={self_contained} {os.environ.get('CPPFLAGS', '')}",
                library,
            ],
        )
        return library


setup(
    version=re.findall(r'define ST5_VERSION "(.*)"', Path("libst5/st5.h").read_text())[0],
    package_dir={"": "python"},
    packages=["st5", "st5.dask"],
    package_data={"st5": ["py.typed", "*.pyi"]},
    ext_modules=[
        Extension(
            "st5._native",
            sources=sorted(map(str, Path("python/native").glob("*.c"))),
            depends=["python/native/native.h"],
            include_dirs=["libst5"],
            libraries=["dl"],
            extra_compile_args=["-std=c11", "-pthread", "-fvisibility=hidden", "-g0"],
            # Hiding the library's names keeps it apart from any other libst5 in the process.
            extra_link_args=["-pthread", "-Wl,--exclude-libs,ALL"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildWithLibrary},
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
