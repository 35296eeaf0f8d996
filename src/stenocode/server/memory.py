"""The C library of Linux keeps what each thread has freed, which comes to a tenth of all that the server holds."""

import ctypes
import sys

_ARENA_MAX = -8  # Of glibc's mallopt.


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


def share_between_threads() -> None:
    _call("mallopt", _ARENA_MAX, 1)


def give_back() -> None:
    _call("malloc_trim", 0)
