import re
import subprocess
import sys

from support import ROOT


def test_the_examples_run(tmp_path):
    """Each is a program. They run in order, in one folder."""
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) >= 5
    for number, example in enumerate(examples):
        path = tmp_path / f"example_{number}.py"
        path.write_text(example)
        subprocess.run([sys.executable, path], cwd=tmp_path, check=True, timeout=300)
