import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import pytest

import st5


def output(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def test_it_is_installed_with_its_types():
    folder = Path(st5.__file__).parent
    assert folder.is_relative_to(sys.prefix)
    assert (folder / "py.typed").exists() and (folder / "_native.pyi").exists()
    assert metadata.version("st5") == st5.__version__
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        assert not sys._is_gil_enabled()
    else:
        assert "cp311-abi3" in metadata.distribution("st5").read_text("WHEEL")


@pytest.mark.parametrize(
    ("pattern", "entry"),
    [("_native*.so", "PyInit__native"), ("hdf5_plugin/libh5st5*.so", "H5PLget_plugin_info")],
)
def test_each_binary_stands_alone(pattern, entry):
    (path,) = Path(st5.__file__).parent.glob(pattern)
    needed = [line for line in output("readelf", "-d", path).splitlines() if "NEEDED" in line]
    assert needed
    others = ("st5", "OpenCL", "xxhash", "cuda", "hdf5")
    assert not [line for line in needed for name in others if name in line]
    exported = output("nm", "-D", "--defined-only", path)
    assert entry in exported and "st5_" not in exported
