import subprocess
import sys
from importlib import metadata
from pathlib import Path

import st5
from st5 import _native


def output(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def test_it_is_installed_with_its_types():
    folder = Path(st5.__file__).parent
    assert folder.is_relative_to(sys.prefix)
    assert (folder / "py.typed").exists() and (folder / "_native.pyi").exists()
    assert metadata.version("st5") == st5.__version__
    assert "cp311-abi3" in metadata.distribution("st5").read_text("WHEEL")


def test_the_extension_stands_alone():
    needed = [
        line for line in output("readelf", "-d", _native.__file__).splitlines() if "NEEDED" in line
    ]
    assert needed
    assert not [line for line in needed for name in ("st5", "OpenCL", "xxhash") if name in line]
    exported = output("nm", "-D", "--defined-only", _native.__file__)
    assert "PyInit__native" in exported and "st5_" not in exported
