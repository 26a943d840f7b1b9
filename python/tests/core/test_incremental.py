import lzma
import pickle
import random

import numpy as np
import pytest
from support import SEGMENT, SMALL_SEGMENTS, TEXT, damaged

import st5

FAST = {**SMALL_SEGMENTS, "coder": "static"}
ARCHIVE = st5.compress(TEXT, **FAST)


def pieces(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


@pytest.mark.parametrize("size", [7, 9999, len(TEXT)])
def test_pieces_give_the_archive_of_the_whole(size):
    compressor = st5.Compressor(**FAST)
    assert b"".join(map(compressor.compress, pieces(TEXT, size))) + compressor.flush() == ARCHIVE
    decompressor = st5.Decompressor()
    assert b"".join(map(decompressor.decompress, pieces(ARCHIVE, size))) == TEXT
    assert decompressor.eof and decompressor.unused_data == b""


@pytest.mark.parametrize(
    ("new_compressor", "new_decompressor"),
    [(st5.Compressor, st5.Decompressor), (lzma.LZMACompressor, lzma.LZMADecompressor)],
)
def test_the_life_of_each_is_lzmas(new_compressor, new_decompressor):
    compressor, decompressor = new_compressor(), new_decompressor()
    with pytest.raises(TypeError):
        compressor.compress("text")
    with pytest.raises((BufferError, ValueError)):
        compressor.compress(np.zeros((2, 3)).T)
    for thing in (compressor, decompressor):
        with pytest.raises(TypeError):
            pickle.dumps(thing)
    empty = compressor.flush()
    for call in (compressor.flush, lambda: compressor.compress(b"")):
        with pytest.raises(ValueError):
            call()
    assert decompressor.decompress(b"") == decompressor.decompress(empty[:-1]) == b""
    assert decompressor.needs_input and not decompressor.eof and decompressor.check
    assert decompressor.decompress(empty[-1:] + b"\0\0" + empty) == b""
    assert decompressor.eof and not decompressor.needs_input
    assert decompressor.unused_data == b"\0\0" + empty
    with pytest.raises(EOFError):
        decompressor.decompress(b"")


@pytest.mark.parametrize("seed", range(4))
def test_max_length(seed):
    generator = random.Random(seed)
    decompressor, rest, content = st5.Decompressor(), bytearray(ARCHIVE * 2), b""
    while not decompressor.eof:
        size = generator.choice([1, 999, 30000] if decompressor.needs_input else [0, 0, 5])
        most = generator.choice([0, 1, 5000, SEGMENT, 70000])
        piece = rest[:size]
        del rest[:size]
        output = decompressor.decompress(piece, max_length=most)
        piece[:] = bytes(len(piece) + 1)  # it must neither hold the caller's buffer nor need it
        assert len(output) == most or decompressor.needs_input or decompressor.eof
        assert len(output) <= most
        content += output
    assert content == TEXT
    assert decompressor.unused_data + rest == ARCHIVE


def test_whole_segments_come_at_once():
    decompressor = st5.Decompressor()
    content = decompressor.decompress(ARCHIVE[: len(ARCHIVE) // 2])
    assert len(content) >= 5 * SEGMENT and TEXT.startswith(content)
    assert decompressor.needs_input and not decompressor.eof


@pytest.mark.parametrize("archive", [damaged(ARCHIVE), TEXT], ids=len)
def test_bad_data_stays_an_error(archive):
    decompressor = st5.Decompressor()
    for data in (archive, b""):
        with pytest.raises(st5.DataError):
            decompressor.decompress(data)


def test_options():
    with pytest.raises(st5.LimitError):
        st5.Decompressor(max_output=len(TEXT) - 1).decompress(ARCHIVE)
    assert st5.Decompressor().decompress(ARCHIVE) == TEXT
    assert st5.decompress(ARCHIVE * 2) == TEXT * 2  # on the same context, which no longer stops
    with pytest.raises(st5.ArgumentError):
        st5.Compressor(order="full", format=1)
