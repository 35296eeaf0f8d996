"""Progress on standard error: bars in a terminal, one line per step elsewhere."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

T = TypeVar("T")
listeners: set[Callable[[str], None]] = set()
"""Each is also told every message and step."""


def _tell(message: str) -> None:
    for listener in listeners:
        listener(message)


def say(message: str) -> None:
    _tell(message)
    print(message, file=sys.stderr, flush=True)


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
