import contextlib

from distributed import Client, LocalCluster
from support import SMALL_SEGMENTS, TEXT

import st5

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
