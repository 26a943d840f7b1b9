import re
import subprocess
import sys

from support import ROOT


def test_the_examples_run(tmp_path):
    """Each is a program. They run in order, in one folder."""
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) >= 5
    for example in examples:
        # With -c, as in a notebook, Dask's workers do not run the program's imports.
        subprocess.run([sys.executable, "-c", example], cwd=tmp_path, check=True, timeout=300)
