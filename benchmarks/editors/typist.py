"""The previewer of `steno evaluate`, at a real keyboard's pace, who sees only what is on the screen in time."""

import time
from collections.abc import Callable
from difflib import unified_diff
from itertools import groupby
from typing import NamedTuple

import polars as pl

from benchmarks.editors.screens import Screen
from benchmarks.editors.work import Project
from stenocode import progress
from stenocode.datasets.added_lines import AddedLine
from stenocode.datasets.habits import HABITS, Habit
from stenocode.evaluation import keys
from stenocode.evaluation.metrics import continues
from stenocode.evaluation.readers import keys_left

IsKnown = Callable[[str], bool]
_KEY_SECONDS, _MOVE_SECONDS = 0.08, 1.0
_ALTERNATIVES = 2
_LEFT_BY_THE_EDITOR = " \t\n)]}\"'`"  # Indentation, and the closers that it adds by itself.


class Typed(NamedTuple):
    keys: int
    looks: int
    was_repaired: bool
    is_exact: bool  # Whether the file then had the line, and all else as before.


class Typist:
    def __init__(self, screen: Screen, habit: Habit = HABITS["hurried"], takes_offers: bool = True) -> None:
        self._screen, self._habit, self._takes_offers = screen, habit, takes_offers
        self._row, self._keys, self._looks = -2, 0, 0

    def retype_all(self, project: Project) -> pl.DataFrame:
        """Afterwards each file is as it was, so that a later commit's text tells nothing about an earlier one's."""
        rows, lines = [], progress.track(project.lines, f"Typing {project.source}")
        for (_, name), group in groupby(lines, lambda each: (each[0].commit, each[0].path)):
            (path := project.repo / name).parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            self._screen.open(path)
            earlier, self._row = self._screen.text(), -2
            rows += [(project.source, name, line.row.text, *self.retype(line, is_known)) for line, is_known in group]
            self._screen.put(earlier, 0, 0)
            self._screen.close()
        return pl.DataFrame(rows, ["repository", "path", "truth", *Typed._fields], orient="row")

    def retype(self, line: AddedLine, is_known: IsKnown) -> Typed:
        """The lines between two that are measured are pasted, and indentation is the editor's job, as in the method."""
        text, screen, row = line.row.text.rstrip(), self._screen, line.above.count("\n")
        indent, left_after = text.removesuffix(text.lstrip()), keys_left(line, is_known, self._habit)
        screen.put(f"{line.above}{indent}\n{line.below}", row, len(indent))
        screen.wait(_KEY_SECONDS if row == self._row + 1 else _MOVE_SECONDS)
        self._row, self._keys, self._looks, typed, left = row, 0, 0, indent, left_after(len(indent))
        while left:
            seen = screen.offer() if self._takes_offers else {"suggestion": "", "preview": ""}
            first, *more = seen["suggestion"].split("\n")
            offer = indent + seen["preview"] if seen["preview"] else typed + first
            self._looks += offer != typed
            if offer != typed and continues(offer, text) and len(later := left_after(len(offer))) < len(left) - 1:
                self._press("accept_line" if more and not seen["preview"] else "accept")
                if self._sees(lambda now: now.startswith(offer.strip())):  # noqa: B023
                    typed, left = offer, later
                    continue
            self._press(left[0])
            typed, left = typed + left[0], left[1:]
        if screen.line(row).strip() == text.strip():
            self._press("enter")
        else:
            self._press("expand")
            self._sees(lambda now: now == text.strip() or not typed.strip().startswith(now.rstrip(_LEFT_BY_THE_EDITOR)))
        was_repaired = screen.line(row).strip() != text.strip()
        if was_repaired:
            self._repair(text)
        return Typed(self._keys, self._looks, was_repaired, self._is_exact(line))

    def _press(self, key: str) -> None:
        pressed = time.monotonic()
        self._screen.press(key)
        self._keys += 1
        self._screen.wait(_KEY_SECONDS, since=pressed)

    def _sees(self, is_wanted: Callable[[str], bool]) -> bool:
        deadline = time.monotonic() + self._screen.patience_seconds
        while not (found := is_wanted(self._screen.line(self._row).strip())) and time.monotonic() < deadline:
            time.sleep(0.01)
        return found

    def _repair(self, text: str) -> None:
        """By the alternatives key if that gives the line, or else by hand, for the keys that the method counts."""
        screen, keys_before = self._screen, self._keys
        first = screen.line(self._row).strip()
        progress.say(f"Repairing {first!r} to {text.strip()!r}")
        for _ in range(_ALTERNATIVES):
            before = screen.line(self._row).strip()
            self._press("cycle")
            if not self._sees(before.__ne__):
                break
            if screen.line(self._row).strip() == text.strip():
                return
        self._keys, lines = keys_before + keys.repair(first, text, 0), screen.text().split("\n")
        screen.put("\n".join([*lines[: self._row], text, *lines[self._row + 1 :]]), self._row + 1, 0)

    def _is_exact(self, line: AddedLine) -> bool:
        text = self._screen.text()
        own, _, opened = text.removeprefix(line.above).removesuffix(line.below).partition("\n")
        is_exact = text.startswith(line.above) and text.endswith(line.below) and own.strip() == line.row.text.strip()
        if not (is_exact := is_exact and not opened.strip(_LEFT_BY_THE_EDITOR)):
            wanted = f"{line.above}{line.row.text}\n{line.below}".split("\n")
            progress.say("\n".join(unified_diff(wanted, text.split("\n"), line.path, "as typed", n=1, lineterm="")))
        return is_exact
