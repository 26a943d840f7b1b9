import contextlib
import os
import signal

import dask
import fsspec
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from distributed.diagnostics.plugin import SchedulerPlugin
from support import SMALL_SEGMENTS, TEXT, command, damaged

import st5
from st5.dask import compress_file, decompress_file, read_bytes

CONTENT = b"".join(b"%d: %s" % pair for pair in enumerate(TEXT.splitlines(True) * 6))
# The scheduler serves HTTP even so, and by default on a fixed port.
NO_DASHBOARD = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
PART = 64 << 10
FORMAT = {**SMALL_SEGMENTS, "coder": "static"}
ARCHIVE = b"".join(
    st5.compress(CONTENT[start : start + PART], **FORMAT) for start in range(0, len(CONTENT), PART)
)


@contextlib.contextmanager
def cluster_of(workers):
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=NO_DASHBOARD,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with cluster_of(3) as client:
        yield client


@pytest.fixture
def files(tmp_path):
    (tmp_path / "content").write_bytes(CONTENT)
    (tmp_path / "archive").write_bytes(ARCHIVE)
    (tmp_path / "out").mkdir()
    return tmp_path / "content", tmp_path / "archive", tmp_path / "out/target"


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
