import re
import subprocess
import sys

import pytest
from support import ROOT


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/hdf5.md"])
def test_the_examples_run(tmp_path, page):
    """Each is a program. They run in order, in one folder."""
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert examples
    for example in examples:
        # With -c, as in a notebook, Dask's workers do not run the program's imports.
        subprocess.run([sys.executable, "-c", example], cwd=tmp_path, check=True, timeout=300)
