"""Work between requests, on a thread that gives way to the next one."""

import atexit
import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from weakref import WeakSet

import onnxruntime

from stenocode.engine.interruption import Interrupted, give_way, idling

_QUIET_SECONDS = 0.004  # Requests that come closer together leave no time to use.
_MOST_SECONDS = 1.5
_OUTLASTED = 2  # Requests of other kinds. An editor makes several for one key.
_log = logging.getLogger(__name__)


class Turns:
    """Requests take turns on an engine, and idle work gives way to them."""

    def __init__(self, works_ahead: bool) -> None:
        self._works_ahead, self._lock = works_ahead, threading.RLock()
        self._job: tuple[threading.Thread, threading.Event, onnxruntime.RunOptions] | None = None
        self._waiting: dict[str, tuple[int, Callable[[], object]]] = {}  # Each with the request that left it.
        self._requests = 0

    @contextmanager
    def request(self) -> Iterator[None]:
        self._interrupt()
        with self._lock:
            self._interrupt()  # That of a request which had its turn meanwhile.
            self._requests += 1
            try:
                yield
            finally:
                oldest = self._requests - _OUTLASTED
                self._waiting = {kind: each for kind, each in self._waiting.items() if each[0] >= oldest}
            if self._waiting:
                self._start()

    def afterwards(self, kind: str, work: Callable[[], object]) -> None:
        """Call during a request. Work that is interrupted starts again, until the next of its kind replaces it."""
        if self._works_ahead:
            self._waiting[kind] = self._requests, work

    def wait(self) -> None:
        if job := self._job:
            job[0].join()

    def stop(self) -> None:
        self._interrupt()
        self.wait()

    def _interrupt(self) -> None:
        if job := self._job:
            job[2].terminate = True
            job[1].set()

    def _start(self) -> None:
        self._interrupt()
        stopped, options = threading.Event(), onnxruntime.RunOptions()
        options.log_severity_level = 4  # An interrupted pass is no error.

        def run() -> None:
            if stopped.wait(_QUIET_SECONDS):
                return
            with self._lock, idling(options, _MOST_SECONDS):
                for kind, (_, work) in sorted(self._waiting.items(), key=lambda each: each[1][0])[::-1]:
                    try:
                        give_way()
                        work()
                    except Interrupted:
                        return
                    except Exception:  # The request that needs this work will meet the fault, and report it.
                        _log.debug("Idle work failed.", exc_info=True)
                    del self._waiting[kind]

        (thread := threading.Thread(target=run, name="steno-idle", daemon=True)).start()
        self._job = thread, stopped, options
        _all.add(self)


_all: WeakSet[Turns] = WeakSet()


def _stop_all() -> None:
    """A thread that is frozen in the middle of a pass aborts the process, and a fork would inherit its lock."""
    for each in list(_all):
        each.stop()


atexit.register(_stop_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_stop_all)
