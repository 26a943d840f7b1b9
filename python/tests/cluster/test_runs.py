import contextlib
import os
import random
import signal
import subprocess

import dask
import fsspec
import pytest
from clusters import ARCHIVE, CONTENT, FORMAT, PART, cluster_of
from distributed import WorkerPlugin
from distributed.diagnostics.plugin import SchedulerPlugin
from support import TEXT, command, damaged, python

import st5
from st5.dask import compress_file, decompress_file, read_bytes


def check_both_ways(client, files):
    content, archive, target = files
    assert compress_file(content, target, client=client, part_size=PART, **FORMAT) == len(ARCHIVE)
    assert target.read_bytes() == ARCHIVE
    assert decompress_file(archive, target, client=client, part_size=PART) == len(CONTENT)
    assert target.read_bytes() == CONTENT
    assert os.listdir(target.parent) == [target.name]


def test_three_workers(client, files):
    check_both_ways(client, files)
    assert command("-d", data=ARCHIVE).stdout == CONTENT


def test_one_worker(files):
    with cluster_of(1) as client:
        check_both_ways(client, files)


class Killer(WorkerPlugin):
    """Kills the first worker to finish a third part, while it holds the only copy."""

    def __init__(self, marker):
        self.marker = marker
        self.parts = 0

    def transition(self, key, start, finish, **details):
        if str(key).startswith("st5-part") and (start, finish) == ("executing", "memory"):
            self.parts += 1
            if self.parts == 3:
                with contextlib.suppress(FileExistsError), open(self.marker, "x"):
                    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("restores", [False, True])
def test_a_worker_is_killed_midway(client, files, tmp_path, restores):
    content, archive, target = files
    client.register_plugin(Killer(tmp_path / "killed"), name="killer")
    try:
        if restores:
            decompress_file(archive, target, client=client, part_size=PART)
        else:
            compress_file(content, target, client=client, part_size=PART, **FORMAT)
    finally:
        client.wait_for_workers(3, timeout=120)
        client.unregister_worker_plugin("killer")
    assert (tmp_path / "killed").exists()
    assert target.read_bytes() == (CONTENT if restores else ARCHIVE)


class Census(SchedulerPlugin):
    """Notes the most parts that the cluster holds at once, and which workers make them."""

    def start(self, scheduler):
        self.scheduler, self.most, self.workers = scheduler, 0, set()

    def transition(self, key, start, finish, *arguments, **details):
        parts = [task for key, task in self.scheduler.tasks.items() if "st5-part" in str(key)]
        self.most = max(self.most, sum(task.state == "memory" for task in parts))
        self.workers |= {task.processing_on.address for task in parts if task.processing_on}


def test_the_work_is_spread_and_the_memory_is_bounded(client, files):
    content, _, target = files
    client.register_plugin(Census(), name="census")
    compress_file(content, target, client=client, part_size=len(CONTENT) // 100, **FORMAT)
    census = client.cluster.scheduler.plugins["census"]
    client.unregister_scheduler_plugin("census")
    assert len(census.workers) == 3
    assert 0 < census.most <= 20


def test_a_target_that_workers_cannot_reach(client, files):
    content, archive, _ = files
    memory = fsspec.filesystem("memory")
    compress_file(f"file://{content}", "memory://far/a", client=client, part_size=PART, **FORMAT)
    assert memory.cat("/far/a") == ARCHIVE
    archive.write_bytes(damaged(ARCHIVE))
    with pytest.raises(st5.DataError):
        decompress_file(archive, "memory://far/b", client=client, part_size=PART)
    assert memory.find("/far") == ["/far/a"]


@pytest.mark.parametrize("data", [b"", TEXT], ids=len)
def test_a_file_of_one_part_is_the_commands(client, files, data):
    content, archive, target = files
    content.write_bytes(data)
    with client.as_current():
        compress_file(content, archive)
        decompress_file(archive, target, part_size=1)
    assert archive.read_bytes() == command("-z", data=data).stdout
    assert target.read_bytes() == data


@pytest.mark.parametrize("bad", [damaged(ARCHIVE), ARCHIVE[:-50], TEXT], ids=len)
def test_a_failed_run_leaves_no_target(client, files, bad):
    _, archive, target = files
    archive.write_bytes(bad)
    with pytest.raises(st5.DataError):
        decompress_file(archive, target, client=client, part_size=PART)
    assert os.listdir(target.parent) == []
    target.write_bytes(b"older")
    with pytest.raises(st5.DataError):
        decompress_file(archive, target, client=client, part_size=PART)
    assert target.read_bytes() == b"older"


class Meddler(SchedulerPlugin):
    def __init__(self, path):
        self.path = path

    def update_graph(self, scheduler, **details):
        with open(self.path, "ab") as file:
            file.write(b"more")


def test_a_source_that_changes_fails_the_run(client, files):
    content, _, target = files
    client.register_plugin(Meddler(content), name="meddler")
    with pytest.raises(OSError, match="changed"):
        compress_file(content, target, client=client)
    client.unregister_scheduler_plugin("meddler")
    assert os.listdir(target.parent) == []


def test_refusals(client, files):
    content, archive, target = files
    link = content.with_name("link")
    link.symlink_to(content)
    for source, to, options in [
        (content, link, {}),
        (content, target.parent, {}),
        (target.parent, target, {}),
        (content, target, {"part_size": 0}),
        (content, target, {"level": 0}),
    ]:
        with pytest.raises(st5.ArgumentError):
            compress_file(source, to, client=client, **options)
    with pytest.raises(FileNotFoundError):
        compress_file(target, archive, client=client)
    with pytest.raises(st5.LimitError):
        decompress_file(archive, target, client=client, max_output=len(CONTENT) - 1)
    assert os.listdir(target.parent) == []
    assert (content.read_bytes(), archive.read_bytes()) == (CONTENT, ARCHIVE)


def test_read_bytes_groups_whole_segments(client, files):
    parts = dask.compute(*read_bytes(files[1], part_size=(48 << 10) + 5), scheduler=client)
    assert b"".join(parts) == CONTENT
    assert {len(part) for part in parts[:-1]} == {48 << 10}


@pytest.mark.parametrize("delimiter", [b"\n", b"000: ", b"absent\0"])
def test_read_bytes_cuts_after_delimiters(files, delimiter):
    parts = read_bytes(files[1], part_size=PART, delimiter=delimiter)
    parts = dask.compute(*parts, scheduler="threads")
    assert b"".join(parts) == CONTENT
    assert all(part.endswith(delimiter) for part in [part for part in parts if part][:-1])


@pytest.mark.parametrize("delimiter", [b"\n\n", b"\n\n\n", b"\na\n", b"a\na\na", b"a\n"])
def test_read_bytes_gives_the_records_of_the_whole(files, delimiter):
    content = bytes(random.Random(1).choices(b"\na", k=900)) + b"\n" * 99
    files[1].write_bytes(st5.transform(content, block_size=16, segment_size=16))
    parts = read_bytes(files[1], part_size=16, delimiter=delimiter)
    *parts, last = filter(None, dask.compute(*parts, scheduler="sync"))
    records = [record for part in parts for record in part.split(delimiter)[:-1]]
    assert len(parts) > 5
    assert records + last.split(delimiter) == content.split(delimiter)


def test_a_source_whose_size_is_false_fails_the_run(client, files):
    with pytest.raises(OSError, match="size"):
        compress_file(f"/proc/{os.getpid()}/cmdline", files[2], client=client)


def test_workers_that_never_imported_st5_read_text(files):
    """A program given with -c, like a notebook, is not run again by the workers."""
    program = """
        import sys, dask.bag, distributed, st5
        layout = {"host": "127.0.0.1", "n_workers": 1, "dashboard_address": "127.0.0.1:0"}
        with distributed.Client(**layout) as client:
            assert not any(client.run(lambda: "st5" in sys.modules).values())
            print(dask.bag.read_text(sys.argv[1], encoding="latin-1").count().compute())
    """
    path = files[1].rename(files[1].with_suffix(".st5"))
    assert int(python(program, path)) == len(CONTENT.splitlines())


def acl_of(path):
    return subprocess.check_output(["getfacl", "-cp", path])


@pytest.mark.parametrize("mode", [0o600, 0o440, 0o664, 0o755], ids=oct)
def test_the_target_gets_the_sources_mode(client, files, mode):
    content, archive, target = files
    content.chmod(mode)
    compress_file(content, archive, client=client)
    decompress_file(archive, target, client=client)
    assert archive.stat().st_mode & 0o777 == target.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("acl", ["g::-,o::-,u:4242:r", "g::r,o::-"])
def test_no_acl_lets_anybody_gain_access(client, files, acl):
    content, _, target = files
    if subprocess.run(["setfacl", "-d", "-m", "u:4343:r", target.parent]).returncode:
        pytest.skip("this file system has no ACLs")
    subprocess.run(["setfacl", "-m", acl, content], check=True)
    compress_file(content, target, client=client)
    assert acl_of(target) == acl_of(content)
