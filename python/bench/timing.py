"""Timing calls side by side, and printing tables."""

import contextlib
import subprocess
import time

MIB = 1 << 20
SECONDS = 1.0  # for each row, unless three rounds take longer


def timed(call):
    """Seconds of wall time, and of this process's CPU time."""
    wall, cpu = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - wall, time.process_time() - cpu


def best(calls):
    """The least wall and CPU times of each. They take turns, so that they meet the same load."""
    runs, end = [], time.perf_counter() + SECONDS
    while len(runs) < 3 or time.perf_counter() < end:
        runs.append([call() for call in calls])
    return [tuple(map(min, zip(*times, strict=True))) for times in zip(*runs, strict=True)]


def speed(size, seconds):
    return f"{size / seconds / 1e6:.1f}"


def table(title, *headings):
    print(f"\n{title}\n")
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


@contextlib.contextmanager
def c_calls(*command):
    """Gives a function like `timed` for the calls of c_calls.c."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(list(map(str, command)), **pipes) as process:

        def in_c(name, size):
            print(name, size, file=process.stdin, flush=True)
            return tuple(map(float, process.stdout.readline().split()))

        yield in_c
