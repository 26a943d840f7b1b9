"""Sources and targets that are not mounted."""

import contextlib
import hashlib
import http.server
import os
import re
import threading
import urllib.request

import dask
import fsspec
import pytest
import stores
from clusters import ARCHIVE, CONTENT, FORMAT, PART
from stores import STORES

import st5
from st5.dask import compress_file, decompress_file, read_bytes

stores.register()

# Two archives of one size and layout.
OLD, NEW = (st5.transform(byte * PART) * 3 for byte in (b"a", b"b"))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        content = (self.server.folder / self.path[1:].partition("?")[0]).read_bytes()
        tag = hashlib.sha1(content).hexdigest()
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        self.send_response(206 if wanted else 200)
        if wanted:
            content = content[int(wanted[1]) : int(wanted[2]) + 1]
        if not self.path.endswith("?stream"):
            self.send_header("Content-Length", len(content))
            self.send_header("ETag", tag)
        if self.path.endswith("?whole"):
            self.send_header("Accept-Ranges", "none")
        self.end_headers()
        return content

    def do_GET(self):
        with contextlib.suppress(ConnectionError):
            self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def url_of(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder = tmp_path
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield (
            lambda scheme, path: (
                f"http://127.0.0.1:{server.server_port}/{path.name}"
                if scheme == "http"
                else f"{scheme}://{path}"
            )
        )
        server.shutdown()


@pytest.mark.parametrize("scheme", ["file", "http", *STORES])
def test_a_source_that_changes_before_compute(client, files, url_of, scheme):
    path = files[1]
    path.write_bytes(OLD)
    parts = read_bytes(url_of(scheme, path), part_size=PART)
    assert b"".join(dask.compute(*parts, scheduler=client)) == b"a" * 3 * PART
    parts = read_bytes(url_of(scheme, path), part_size=PART + 1, threads=1)
    path.write_bytes(NEW)
    with pytest.raises(OSError, match="changed"):
        dask.compute(*parts, scheduler=client)
    parts = read_bytes(url_of(scheme, path), part_size=PART)
    assert b"".join(dask.compute(*parts, scheduler=client)) == b"b" * 3 * PART


def test_a_cached_listing_is_not_believed(client, files):
    content, _, target = files
    content.write_bytes(CONTENT[:PART])
    azure = fsspec.filesystem("abfs")
    azure.ls(str(content.parent))
    content.write_bytes(CONTENT)
    compress_file(f"abfs://{content}", target, client=client, part_size=PART, **FORMAT)
    assert target.read_bytes() == ARCHIVE


def test_a_stream_of_no_length(client, files, url_of):
    url = url_of("http", files[1]) + "?stream"
    for source in (fsspec.open(url), urllib.request.urlopen(url)):
        with source as stream, st5.open(stream) as file:
            assert not file.seekable()
            assert file.read() == CONTENT
    with pytest.raises(st5.ArgumentError, match="no known size"):
        compress_file(url, files[2], client=client)


def test_a_server_that_gives_no_ranges(client, files, url_of):
    with pytest.raises(st5.ArgumentError, match="cannot seek"):
        decompress_file(url_of("http", files[1]) + "?whole", files[2], client=client)


@pytest.mark.parametrize("folder", ["plain", "why?", "[1]"])
@pytest.mark.parametrize("scheme", ["file", *STORES])
def test_the_target_replaces_an_older_one(client, files, scheme, folder):
    target = files[2].parent / folder / "target"
    target.parent.mkdir()
    target.write_bytes(bytes(len(OLD)))
    files[1].write_bytes(st5.compress(OLD))
    decompress_file(files[1], f"{scheme}://{target}", client=client)
    assert target.read_bytes() == OLD
    assert os.listdir(target.parent) == [target.name]


@pytest.mark.parametrize("refused", [".partial", "target"])
def test_a_refused_rename_is_an_error(client, files, monkeypatch, refused):
    def mv(self, source, target, mv=stores.WebHdfs.mv):
        if not source.endswith(refused):
            mv(self, source, target)

    monkeypatch.setattr(stores.WebHdfs, "mv", mv)
    content, _, target = files
    target.write_bytes(b"older")
    with pytest.raises(OSError, match="refused"):
        compress_file(content, f"webhdfs://{target}", client=client, **FORMAT)
    assert target.read_bytes() == b"older"
    assert os.listdir(target.parent) == [target.name]


@pytest.mark.parametrize("wrapper", ["{}", "simplecache::{}", "dir://{name}::{folder}"])
@pytest.mark.parametrize("scheme", ["file", "sftp", "webhdfs"])
def test_a_private_file_stays_private_there_and_back(client, files, scheme, wrapper):
    content, archive, target = files
    content.chmod(0o640)
    client.run(stores.register)
    folder = f"{scheme}://{archive.parent}"
    url = wrapper.format(f"{scheme}://{archive}", name=archive.name, folder=folder)
    compress_file(content, url, client=client, **FORMAT)
    decompress_file(url, target, client=client)
    assert target.read_bytes() == CONTENT
    mode = 0o640 if scheme == "file" else 0o600  # elsewhere, the group may be another
    assert archive.stat().st_mode & 0o777 == target.stat().st_mode & 0o777 == mode


def test_no_stranger_can_open_a_new_file_over_sftp(client, files, monkeypatch):
    modes = []

    def watched(self, path, mode="rb", open_file=stores.Sftp._open, **_):
        file = open_file(self, path, mode)
        modes.append(os.stat(path).st_mode & os.stat(os.path.dirname(path)).st_mode & 0o077)
        return file

    monkeypatch.setattr(stores.Sftp, "_open", watched)
    content, _, target = files
    content.chmod(0o640)
    target.parent.chmod(0o755)
    compress_file(content, f"sftp://{target}", client=client, **FORMAT)
    assert modes == [0, 0]
    assert target.stat().st_mode & 0o777 == 0o600  # its group may be another there
    assert os.listdir(target.parent) == [target.name]


def test_a_source_that_workers_cannot_reach_is_an_error(client, files):
    fsspec.register_implementation("objects", stores.ObjectStore, clobber=True)
    content, _, target = files
    with pytest.raises(ValueError, match="Protocol not known"):
        compress_file(f"simplecache::objects://{content}", target, client=client, **FORMAT)
    assert os.listdir(target.parent) == []


def test_what_s3_cannot_move_is_refused_before_the_work(client, files):
    content, _, target = files
    os.truncate(content, 489 << 30)
    with pytest.raises(st5.LimitError, match="488 GiB"):
        compress_file(content, f"s3://{target}", client=client)
    assert os.listdir(target.parent) == []
