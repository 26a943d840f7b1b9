"""The process's defaults, and its pool of idle contexts.

A call borrows a context, so threads never wait for each other here. All contexts share the started
devices. The pool takes no lock, which a fork or a signal handler could find held: each step is one
operation on a list.
"""

import atexit
import logging
import os
import threading
import time
from collections.abc import Mapping
from typing import NamedTuple, Unpack

from ._errors import DeviceError
from ._native import Context, set_main_thread
from ._options import PER_CALL, MachineOptions, Settings, adjust, free_buffers, new_context, settle

MOST_IDLE = 16
# A context keeps buffers in proportion to its largest job. Past this size, they are soon freed.
LARGE_JOB_BYTES = 1 << 20
IDLE_SECONDS = 5.0

_logger = logging.getLogger("st5")
_defaults: Settings = {}


def configure(**options: Unpack[MachineOptions]) -> None:
    """Replaces the process's defaults, which also reach Zarr's and fsspec's calls."""
    global _defaults
    settings = settle(options, MachineOptions, {})
    new_context(settings)
    _defaults = settings


def with_defaults(options: Mapping[str, object], kind: type) -> Settings:
    return settle(options, kind, _defaults)


class Device(NamedTuple):
    number: int
    is_gpu: bool
    memory: int
    name: str
    platform: str


def devices() -> list[Device]:
    """The OpenCL devices, if any."""
    try:
        records = Context("auto").list_devices().decode(errors="backslashreplace")
    except DeviceError as error:
        _logger.info("%s", error)
        return []
    rows = (record.split("\t", 4) for record in records.split("\0")[:-1])
    return [Device(int(row[0]), row[1] == "1", int(row[2]), row[3], row[4]) for row in rows]


def _key(settings: Settings) -> Settings:
    return {name: value for name, value in settings.items() if name not in PER_CALL}


class Loan:
    """A context with given settings. A `with` block gives it back to the pool."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.key = _key(settings)
        self.context = new_context(settings)
        self.is_large = False
        self.returned_at = 0.0
        self._has_device_failed = False

    def note_job(self, size: int) -> None:
        self.is_large |= size > LARGE_JOB_BYTES

    def pass_on_log(self) -> None:
        for record in self.context.take_log().split(b"\0")[:-1]:
            is_warning = record.startswith(b"W")
            self._has_device_failed |= is_warning
            line = record[1:].decode(errors="backslashreplace")
            _logger.log(logging.WARNING if is_warning else logging.INFO, "%s", line)

    def give_back(self) -> None:
        self.pass_on_log()
        if self._has_device_failed:
            _idle.clear()  # a device starts afresh only when no context holds it
            return
        self.returned_at = time.monotonic()
        _idle.append(self)
        del _idle[:-MOST_IDLE]
        if self.is_large:
            _sweeper.start()

    def __enter__(self) -> "Loan":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._has_device_failed |= isinstance(error, DeviceError)
        self.give_back()


_idle: list[Loan] = []


def _take(loan: Loan) -> bool:
    try:
        _idle.remove(loan)
    except ValueError:  # another thread was first
        return False
    return True


def borrow(settings: Settings) -> Loan:
    key = _key(settings)
    for loan in _idle[::-1]:
        if loan.key == key and _take(loan):
            adjust(loan.context, loan.settings, settings)
            loan.settings = settings
            return loan
    # One large context's buffers must not lie idle while another's are allocated.
    _free_large(idle_for=0)
    return Loan(settings)


def _free_large(idle_for: float) -> None:
    latest = time.monotonic() - idle_for
    for loan in _idle[:]:
        if loan.is_large and loan.returned_at <= latest and _take(loan):
            free_buffers(loan.context, loan.settings)
            loan.is_large = False
            _idle.append(loan)


class _Sweeper:
    """A thread that lives while there are large idle contexts, and frees their buffers."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._running = threading.Lock()
        self._stopping = threading.Event()

    def start(self) -> None:
        if not self._stopping.is_set() and self._running.acquire(blocking=False):
            try:
                threading.Thread(target=self._run, name="st5 sweeper", daemon=True).start()
            except RuntimeError:  # no thread is to be had
                self._running.release()
                _free_large(idle_for=0)

    def _run(self) -> None:
        while _has_large() and not self._stopping.wait(IDLE_SECONDS / 4):
            _free_large(IDLE_SECONDS)
        self._running.release()
        if _has_large():
            self.start()

    def stop(self) -> None:
        """A driver must not be unloaded while this thread frees its buffers."""
        self._stopping.set()
        with self._running:
            _idle.clear()


def _has_large() -> bool:
    return any(loan.is_large for loan in _idle[:])


_sweeper = _Sweeper()
os.register_at_fork(after_in_child=_sweeper.reset)
atexit.register(_sweeper.stop)

set_main_thread(threading.main_thread().ident)
os.register_at_fork(after_in_child=lambda: set_main_thread(threading.get_ident()))
