"""Progress on standard error: bars in a terminal, one line per step elsewhere."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TextIO, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

T = TypeVar("T")
listeners: set[Callable[[str], None]] = set()
"""Each is also told every message and step."""


def _tell(message: str) -> None:
    for listener in listeners:
        listener(message)


def write(stream: TextIO, text: str) -> None:
    """A reader that has had enough, as `head` has, stops the output and not the work."""
    try:
        print(text, end="", file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(message: str) -> None:
    _tell(message)
    write(sys.stderr, f"{message}\n")


@contextmanager
def bar(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a step while the block runs. Call the yielded function with each amount of work done."""
    console = Console(stderr=True)
    (_tell if console.is_terminal else say)(description)
    columns = TextColumn("{task.description:<44}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal, refresh_per_second=2) as shown:
        task = shown.add_task(escape(description), total=total)
        yield lambda amount: shown.advance(task, amount)
        shown.update(task, total=1, completed=1)


def track(items: Iterable[T], description: str) -> Iterator[T]:
    with bar(description, len(items) if isinstance(items, Sized) else None) as advance:
        for item in items:
            yield item
            advance(1)
