import pytest
from clusters import ARCHIVE, CONTENT, cluster_of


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
