import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
TEXT = (ROOT / "data/sample.txt").read_bytes()
SEGMENT = 16 << 10
SMALL_SEGMENTS = {"block_size": SEGMENT, "segment_size": SEGMENT}


def command(*arguments, data=b""):
    """Runs the st5 command."""
    return subprocess.run(
        [os.environ["ST5"], *map(str, arguments)], input=data, capture_output=True, check=True
    )


def python(source, *arguments, **environment):
    """Runs a program in a new process, and returns what it prints."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def damaged(archive):
    """Changes a byte in the middle, which in these tests lies in a segment's body."""
    result = bytearray(archive)
    result[len(result) // 2] ^= 0x55
    return bytes(result)


def smooth_grid(rows=128, columns=128):
    y, x = np.mgrid[:rows, :columns]
    return (100 + 30 * np.sin(x / 23) * np.cos(y / 17)).astype("f4")
