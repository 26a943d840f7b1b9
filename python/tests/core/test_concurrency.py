import contextlib
import io
import mmap
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from support import SMALL_SEGMENTS, TEXT, python

import st5
from st5 import _contexts


def round_trip(number):
    data = TEXT[number * 999 :][: 999 + number * 99]
    archive = st5.compress(data, level=1 + number % 7)
    assert st5.decompress(archive) == data
    assert st5.decompress_many([archive] * 2) == [data] * 2
    assert st5.open(io.BytesIO(archive)).read() == data
    return archive


def test_many_threads():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(round_trip, range(64))) == [round_trip(n) for n in range(64)]


def test_threads_share_a_file():
    target = io.BytesIO()
    lines = [b"%d\n" % number for number in range(2000)]
    with st5.open(target, "wb") as file, ThreadPoolExecutor(8) as pool:
        list(pool.map(file.write, lines))
    assert sorted(st5.decompress(target.getvalue()).splitlines(True)) == sorted(lines)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_child_processes(method):
    expected = [round_trip(number) for number in range(4)]
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        assert list(pool.map(round_trip, range(4), timeout=120)) == expected


def test_a_fork_while_opencl_threads_and_files_are_in_use(tmp_path):
    program = """
        import os, sys, threading, st5
        data = b"".join(b"%d\\n" % n for n in range(200000))
        st5.transform(data[:999], device="cpu")
        with st5.open(sys.argv[1], "wb", level=1, segment_size=1 << 17) as file:
            file.write(data)
        reader = st5.open(sys.argv[1])
        reader.read(300000)
        writer = st5.open(sys.argv[2], "wb")
        writer.write(b"before ")
        stop = threading.Event()

        def work():
            while not stop.is_set():
                st5.transform(data)

        worker = threading.Thread(target=work)
        worker.start()
        if os.fork() == 0:
            assert st5.decompress(st5.compress(data)) == data
            assert reader.read() == data[300000:]
            for call in (lambda: writer.write(b"x"), lambda: st5.transform(b"x", device="cpu")):
                try:
                    call()
                except st5.St5Error as error:
                    print(type(error).__name__)
            writer.close()
            sys.exit()
        stop.set()
        worker.join()
        assert os.wait()[1] == 0
        assert reader.read() == data[300000:]
        writer.write(b"after")
        writer.close()
    """
    assert python(program, tmp_path / "a", tmp_path / "b") == "ArgumentError\nDeviceError"
    assert st5.decompress((tmp_path / "b").read_bytes()) == b"before after"


@contextlib.contextmanager
def interrupted_when(has_begun, handler=signal.default_int_handler):
    """Sends Ctrl-C from another thread, which can run only if the call has released the GIL."""

    def interrupt():
        while not has_begun():
            time.sleep(0.001)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, handler)
    thread = threading.Thread(target=interrupt, daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join(60)
        signal.signal(signal.SIGINT, previous)


def test_ctrl_c_stops_a_long_call():
    archive = st5.compress(TEXT)
    out = mmap.mmap(-1, 2000 * len(TEXT))
    with interrupted_when(lambda: out[0]), pytest.raises(KeyboardInterrupt):
        st5.decompress(archive * 2000, out=out, device="host", threads=1)
    assert out[-1] == 0
    assert st5.decompress(archive, device="host", threads=1) == TEXT


def test_a_handler_that_returns_lets_the_call_finish():
    archive = st5.compress(TEXT)
    out = bytearray(12 * len(TEXT))
    seen = []
    with interrupted_when(lambda: out[0], lambda *_: seen.append(st5.decompress(archive))):
        st5.decompress(archive * 12, out=out)
    assert out == TEXT * 12 and seen == [TEXT]


def test_ctrl_c_stops_a_read_that_waits_for_a_pipe():
    is_waiting = threading.Event()

    class Pipe(io.FileIO):
        def read(self, size):
            is_waiting.set()
            return super().read(size)

    reading, writing = os.pipe()
    with Pipe(reading) as pipe, open(writing, "wb"), st5.open(pipe) as file:  # noqa: SIM117
        with pytest.raises(KeyboardInterrupt), interrupted_when(is_waiting.is_set):
            file.read()


def test_ctrl_c_stops_a_read_that_decodes_and_the_file_goes_on():
    archive = st5.compress(TEXT) * 2000
    out = mmap.mmap(-1, 2000 * len(TEXT))
    with st5.open(io.BytesIO(archive), device="host", threads=1) as file:
        with interrupted_when(lambda: out[0]), pytest.raises(KeyboardInterrupt):
            file.readinto(out)
        assert out[-1] == 0
        file.seek(len(TEXT))
        assert file.read(99) == TEXT[:99]


def test_ctrl_c_keeps_what_was_written(tmp_path):
    path = tmp_path / "a.st5"
    with (
        st5.open(path, "wb", coder="static", threads=1, **SMALL_SEGMENTS) as file,
        pytest.raises(KeyboardInterrupt),
        interrupted_when(lambda: path.stat().st_size),
    ):
        while True:
            file.write(TEXT)
    content = st5.decompress(path.read_bytes())
    assert content and content == TEXT * (len(content) // len(TEXT))


def test_idle_contexts_are_reused_and_bounded(monkeypatch):
    _contexts._idle.clear()
    for block_size in range(100, 100 + 3 * _contexts.MOST_IDLE):
        st5.transform(b"abc", block_size=block_size)
    loans = _contexts._idle[:]
    assert len(loans) == _contexts.MOST_IDLE
    st5.transform(b"abc", block_size=block_size)
    assert _contexts._idle == loans

    monkeypatch.setattr(_contexts, "IDLE_SECONDS", 0.0)
    st5.transform(bytes(_contexts.LARGE_JOB_BYTES + 1))
    for thread in threading.enumerate():
        if thread.name == "st5 sweeper":
            thread.join(60)
    assert _contexts._idle[:-1] == loans[1:] and not _contexts._idle[-1].is_large
