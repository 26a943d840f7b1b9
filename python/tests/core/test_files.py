import errno
import gc
import gzip
import io
import lzma
import pickle
import random
import subprocess
import tarfile
import threading

import fsspec
import numpy as np
import pandas as pd
import pytest
from support import ROOT, SEGMENT, SMALL_SEGMENTS, TEXT, command, damaged, python

import st5

FAST = {**SMALL_SEGMENTS, "coder": "static"}
ARCHIVE = st5.compress(TEXT, **FAST)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.st5"


def test_pieces_give_the_commands_file(path):
    with st5.open(path, "wb", level=2) as file:
        for start in range(0, len(TEXT), 9999):
            assert file.tell() == start
            piece = TEXT[start : start + 9999]
            assert file.write(piece) == len(piece)
            file.flush()
    assert path.read_bytes() == command("-z", "-2", data=TEXT).stdout


def test_modes(path):
    st5.open(bytes(path), "x").close()
    assert st5.decompress(path.read_bytes()) == b""
    with pytest.raises(FileExistsError):
        st5.open(path, "x")
    for mode, line in [("w", b"one\n"), ("a", b"two\n")]:
        with st5.open(str(path), mode) as file:
            file.writelines([line])
    with st5.open(path) as file:
        assert list(file) == [b"one\n", b"two\n"]


def test_text(path):
    with st5.open(path, "wt", encoding="utf-16-le", newline="\r\n") as file:
        file.write("größe\n大小\n")
    assert st5.decompress(path.read_bytes()).decode("utf-16-le") == "größe\r\n大小\r\n"
    with st5.open(path, "rt", encoding="utf-16-le") as file:
        assert file.readline() == "größe\n"
        place = file.tell()
        assert file.read() == "大小\n"
        file.seek(place)
        assert file.read() == "大小\n"


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("rw", {}),
        ("wbt", {}),
        ("w+", {}),
        ("wb", {"encoding": "utf-8"}),
        ("wt", {"encoding": "no such"}),
        ("wt", {"newline": "x"}),
        ("wb", {"level": 12}),
        ("wb", {"preset": 1}),
        ("wb", {"order": "full", "format": 1}),
        ("wb", {"device": 40}),
    ],
)
def test_a_bad_argument_leaves_the_file_alone(path, mode, options):
    path.write_bytes(b"precious")
    with pytest.raises((ValueError, TypeError, LookupError, st5.DeviceError)):
        st5.open(path, mode, **options)
    assert path.read_bytes() == b"precious"


def outcome(file, name, *arguments):
    try:
        return getattr(file, name)(*arguments)
    except (OSError, ValueError) as error:
        return type(error)


@pytest.mark.parametrize("mode", ["rb", "wb"])
def test_any_calls_give_what_they_do_with_lzma(mode):
    generator = random.Random(1)
    reads = mode == "rb"
    ours = st5.open(io.BytesIO(ARCHIVE if reads else b""), mode)
    theirs = lzma.open(io.BytesIO(lzma.compress(TEXT, preset=0) if reads else b""), mode)  # noqa: SIM115
    for step in range(400):
        size = generator.choice([0, 1, 100, 20000])
        call = generator.choice(
            [
                ("read", size),
                ("readline",),
                ("readline", size),
                ("readinto", bytearray(size)),
                ("write", TEXT[:size]),
                ("seek", generator.randrange(len(TEXT) + 9999)),
                ("seek", generator.randrange(-9999, 9999), io.SEEK_CUR),
                ("seek", 50 - size, io.SEEK_END),
                *[(name,) for name in ("tell", "readable", "writable", "seekable", "fileno")],
            ]
        )
        if step == 350:
            call = ("close",)
        assert outcome(ours, *call) == outcome(theirs, *call), call
        assert ours.closed == theirs.closed


def test_peek_and_read1():
    with st5.open(io.BytesIO(ARCHIVE)) as file:
        assert TEXT.startswith(file.peek(1)) and file.peek(1)
        assert file.read1(7) == TEXT[:7]
        assert b"".join(iter(file.read1, b"")) == TEXT[7:]


class Watched(io.BytesIO):
    def __init__(self, content):
        super().__init__(content)
        self.reads = self.bytes_read = 0
        self.threads = set()

    def read(self, size):
        piece = super().read(size)
        self.reads += 1
        self.bytes_read += len(piece)
        self.threads.add(threading.get_ident())
        return piece


def test_a_seek_reads_little_and_on_the_callers_thread():
    source = Watched(st5.transform(TEXT * 20, format=2, **SMALL_SEGMENTS) * 2)
    with st5.open(source, threads=2) as file:
        assert file.seek(30 * len(TEXT) + 5) == file.tell()
        assert file.read(99) == TEXT[5:104]
    assert source.bytes_read < len(source.getvalue()) / 4
    assert source.threads == {threading.get_ident()}
    assert not source.closed


def test_an_archive_starts_at_the_files_position():
    source = io.BytesIO(b"heading" + ARCHIVE)
    source.seek(7)
    with st5.open(source) as file:
        file.seek(-9, io.SEEK_END)
        assert file.read() == TEXT[-9:]


def test_a_pipe(path):
    path.write_bytes(ARCHIVE)
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        file = st5.open(cat.stdout)
        assert not file.seekable()
        assert file.read() == TEXT
        with pytest.raises(io.UnsupportedOperation):
            file.seek(0)


@pytest.mark.parametrize(
    ("archive", "kind"),
    [(ARCHIVE[: len(ARCHIVE) // 2], EOFError), (damaged(ARCHIVE), st5.DataError)],
    ids=["cut", "damaged"],
)
def test_a_bad_archive_gives_a_true_prefix_and_then_an_error(archive, kind):
    pieces = []
    with st5.open(io.BytesIO(archive)) as file:
        with pytest.raises(kind):
            pieces.extend(iter(file.read1, b""))
        with pytest.raises(kind):
            file.read(1)
        file.seek(3)
        assert file.read(5) == TEXT[3:8]
    content = b"".join(pieces)
    assert len(content) >= 5 * SEGMENT and TEXT.startswith(content)


def test_another_archives_segment_is_never_passed_on():
    ours, theirs = (st5.transform(data, **SMALL_SEGMENTS) for data in (TEXT, TEXT[::-1]))
    mark = b"\x8aSEG"
    spliced = ours.split(mark)
    spliced[2] = theirs.split(mark)[2]
    with st5.open(io.BytesIO(mark.join(spliced))) as file, pytest.raises(st5.DataError):
        file.read(2 * SEGMENT)


@pytest.mark.parametrize("content", [b"", TEXT], ids=len)
def test_other_data_fails_at_the_first_read(content):
    with st5.open(io.BytesIO(content)) as file, pytest.raises(st5.DataError):
        file.read(1)


class Unseekable(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("source", [io.BytesIO, Unseekable])
def test_max_output(source):
    with st5.open(source(ARCHIVE), max_output=len(TEXT)) as file:
        assert file.read() == TEXT
    with st5.open(source(ARCHIVE), max_output=len(TEXT) - 1) as file:
        for _ in range(2):
            with pytest.raises(st5.LimitError):
                file.read()


@pytest.mark.parametrize("source", [io.BytesIO, Unseekable])
@pytest.mark.parametrize("cut", [0, 9], ids=["whole", "cut"])
def test_max_output_refuses_before_decoding(source, cut):
    """Decoding would meet the damage."""
    archive = damaged(st5.compress(TEXT))
    file = st5.open(source(archive[: len(archive) - cut]), max_output=1000)
    with file, pytest.raises(st5.LimitError):
        file.read(1)


def test_the_first_line_of_many_frames_takes_few_reads():
    source = Watched(st5.compress(b"a line\n") * 2000)
    with st5.open(source, "rt", encoding="ascii") as file:
        assert file.readline() == "a line\n"
        assert source.reads < 100
        assert file.seek(0, io.SEEK_END) == 7 * 2000


def test_a_member_of_a_tar_stream():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        member = tarfile.TarInfo("a.st5")
        member.size = len(ARCHIVE)
        tar.addfile(member, io.BytesIO(ARCHIVE))
    with tarfile.open(fileobj=Unseekable(packed.getvalue()), mode="r|") as tar:
        assert st5.open(tar.extractfile(tar.next())).read() == TEXT


@pytest.mark.filterwarnings("error")
def test_a_file_that_fails_to_seek():
    class Endless(io.BytesIO):
        def seek(self, *_):
            raise OSError(number, "no end")

    number = errno.EINVAL
    assert st5.open(Endless(ARCHIVE)).read() == TEXT
    number = errno.EIO
    with pytest.raises(OSError, match="no end"):
        st5.open(Endless(ARCHIVE))
    gc.collect()


def test_a_gzip_file_over_a_pipe(path):
    path.write_bytes(gzip.compress(ARCHIVE, 1))
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        assert st5.open(gzip.GzipFile(fileobj=cat.stdout)).read() == TEXT


def test_write_never_reorders_bytes(path):
    grid = np.arange(12, dtype="i4").reshape(3, 4)
    with st5.open(path, "wb") as file:
        for data in (grid.T, grid[:, ::2], pickle.PickleBuffer(grid.T)):
            with pytest.raises(BufferError):
                file.write(data)
        assert file.write(grid) == file.tell() == grid.nbytes
    assert st5.decompress(path.read_bytes()) == grid.tobytes()


def test_the_sources_exception_reaches_the_caller():
    class Failing(Watched):
        def read(self, size):
            if self.bytes_read > len(ARCHIVE) // 2:
                raise ConnectionResetError("gone")
            return super().read(min(size, 999))

    with st5.open(Failing(ARCHIVE)) as file, pytest.raises(ConnectionResetError, match="gone"):
        file.read()


def test_a_text_file_is_refused():
    with open(ROOT / "data/sample.txt", encoding="latin-1") as text, pytest.raises(TypeError):
        st5.open(text).read()


class Trickle(io.RawIOBase):
    def __init__(self, fails_at=None):
        self.content = bytearray()
        self.fails_at = fails_at

    def write(self, data):
        if self.fails_at is not None and len(self.content) >= self.fails_at:
            self.fails_at = None
            raise OSError(errno.ENOSPC, "full")
        self.content += data[:999]
        return len(data[:999])


def test_short_writes_are_finished():
    target = Trickle()
    with st5.open(target, "wb", **FAST) as file:
        file.write(TEXT)
    assert target.content == ARCHIVE


def test_a_write_during_a_write_keeps_the_order():
    """As from a signal handler that logs."""

    class Meddling(Trickle):
        def write(self, data):
            if len(self.content) == 999:
                for _ in range(20):
                    file.write(TEXT)
            return super().write(data)

    target = Meddling()
    with st5.open(target, "wb", threads=1, **FAST) as file:
        while len(target.content) <= 999:
            file.write(TEXT)
        size = file.tell()
    assert st5.decompress(target.content) == TEXT * (size // len(TEXT))


def test_a_close_during_a_write_is_an_error_for_that_file_alone():
    """As from a signal handler that ends the program."""

    class Meddling(Trickle):
        def write(self, data):
            with pytest.raises(st5.ArgumentError, match="incomplete"):
                file.close()
            raise SystemExit

    with pytest.raises(SystemExit), st5.open(Meddling(), "wb", **FAST) as file:
        while True:
            file.write(TEXT)
    target = io.BytesIO()
    with st5.open(target, "wb", **FAST) as file:
        file.write(TEXT)
    assert target.getvalue() == ARCHIVE


def test_nothing_follows_a_failed_write():
    target = Trickle(fails_at=999)
    with pytest.raises(OSError) as caught, st5.open(target, "wb", **FAST) as file:
        for _ in range(999):
            file.write(TEXT)
    assert caught.value.errno == errno.ENOSPC
    assert file.closed and len(target.content) < 2 * 999


def test_files_left_open_are_finished_at_exit(path):
    program = """
        import io, sys, st5
        writer = st5.open(sys.argv[1], "wb")
        writer.write(b"kept")
        reader = st5.open(io.BytesIO(st5.compress(bytes(range(256)) * 999) * 99))
        print(len(reader.read(1 << 20)))
    """
    assert python(program, path) == str(1 << 20)
    assert st5.decompress(path.read_bytes()) == b"kept"


@pytest.mark.parametrize(
    "use",
    [
        "logging.basicConfig(stream=file, format='%(message)s'); logging.error('kept')",
        "file.write('kept\\n'); threading.Thread(target=hold, args=[file], daemon=True).start()",
        "file.write('ke'); late.append(lambda file=file: file.write('pt\\n'))",
        "file.write('kept\\n'); sys.stdout = file",
    ],
    ids=["logging", "daemon thread", "later exit handler", "stdout"],
)
@pytest.mark.parametrize("target", ["sys.argv[1]", "open(sys.argv[1], 'wb')"], ids=len)
def test_text_files_that_outlive_the_program(path, use, target):
    program = f"""
        import atexit, logging, sys, threading
        late = []
        atexit.register(lambda: [call() for call in late])
        sys.modules["fsspec"] = None  # only slows the start
        import st5
        hold = lambda file: threading.Event().wait()
        file = st5.open({target}, "wt", encoding="ascii")
        {use}
    """
    python(program, path)
    assert st5.decompress(path.read_bytes()) == b"kept\n"


def test_a_text_file_in_a_garbage_cycle(path):
    cycle = [st5.open(path, "wt", encoding="ascii")]
    cycle.append(cycle)
    cycle[0].write("kept")
    del cycle
    gc.collect()
    assert st5.decompress(path.read_bytes()) == b"kept"


def test_tarfile(path):
    with st5.open(path, "wb", **FAST) as file, tarfile.open(fileobj=file, mode="w") as tar:
        tar.add(ROOT / "data/sample.txt", "first")
        tar.add(ROOT / "COPYING", "second")
    with st5.open(path) as file, tarfile.open(fileobj=file) as tar:
        assert tar.getnames() == ["first", "second"]
        assert tar.extractfile("first").read() == TEXT


@pytest.mark.parametrize("kind", ["b", "t"])
def test_pandas(path, kind):
    table = pd.DataFrame({"n": range(999), "word": ["naïve", "b", "c"] * 333})
    text = {"encoding": "utf-8"} if kind == "t" else {}
    with st5.open(path, "w" + kind, **text) as file:
        table.to_csv(file, index=False)
    with st5.open(path, "r" + kind, **text) as file:
        assert pd.read_csv(file).equals(table)


@pytest.mark.parametrize("scheme", ["file", "memory"])
def test_fsspec_infers_it(path, scheme):
    url = f"{scheme}://{path}"
    with fsspec.open(url, "wt", compression="infer") as file:
        file.write("some text")
    with fsspec.open(url, "rb") as file:
        assert st5.decompress(file.read()) == b"some text"
    with fsspec.open(url, "rt", compression="infer") as file:
        assert file.read() == "some text"
