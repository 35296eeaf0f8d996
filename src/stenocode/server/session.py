"""One editor's edits, and what all its requests share. Nothing here knows the protocol."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from stenocode.engine import user_habits
from stenocode.engine.user_habits import Lesson
from stenocode.errors import StenoError
from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.server.buffers import Change, Point
from stenocode.server.documents import Place
from stenocode.server.edit_outcomes import Ledger
from stenocode.server.highlights import word_before
from stenocode.server.models import Served
from stenocode.server.options import Options
from stenocode.server.workspace import Screen, View, Workspace
from stenocode.telemetry.events import Event, Kind

T = TypeVar("T")
_LESSONS_AT_ONCE = 40


def timed(call: Callable[[], T]) -> tuple[T, float]:
    started = time.perf_counter()
    return call(), (time.perf_counter() - started) * 1000


def _store(lessons: list[Lesson]) -> None:
    try:
        user_habits.learn(lessons)
    except (OSError, StenoError) as error:
        logging.getLogger(__name__).error("What was learned could not be stored: %s", error)


class Session:
    def __init__(self, screen: Screen, folders: list[Path], options: Options, ledger: Ledger) -> None:
        self.workspace, self.ledger = Workspace(screen, folders, options), ledger
        self._screen = screen
        self._keeper: Gatekeeper = ledger.keeper
        self._newest: dict[Kind, object] = {}
        self._lessons: list[Lesson] = []
        self._saved = 0  # By the guesses in documents that are closed.

    @property
    def options(self) -> Options:
        return self.workspace.options

    def mode_of(self, model: Served) -> str:
        return "letters" if self.options.mode == "free" and not model.engine.can_type_freely else self.options.mode

    def changed(self, view: View, changes: list[Change]) -> None:
        self.workspace.focus(view.document)
        action = self.ledger.changed(view.buffer, changes)
        view.highlights.follow(changes)
        view.guesses.follow(changes, self.ledger.now_ms())
        if action in ("type", "newline"):
            self._mark(view, changes[-1])
            self.learn(view, but_for_row=changes[-1].start.after(changes[-1].inserted).row)
        self.show(view)

    def show(self, view: View | None = None) -> None:
        """The keys saved, and the view's marks."""
        if view:
            self._screen.marks(view)
        guessed = sum(each.guesses.saved for each in self.workspace.views.values())
        self._screen.saved(self._saved + guessed + self.ledger.saved)

    def release(self, view: View) -> None:
        """The buffer is closed, or its text is no longer known."""
        self.ledger.release(view.buffer)
        self.learn(view)
        view.highlights.marks.clear()
        view.guesses.clear()
        self._saved, view.guesses.saved = self._saved + view.guesses.saved, 0
        self.show(view)

    def learn(self, view: View, but_for_row: int | None = None) -> None:
        """A repair is stored before the next request runs. What was only kept waits for more."""
        lessons = list(view.guesses.lessons(but_for_row))
        self._lessons += lessons if self.options.learning and not view.is_ignored else []
        if len(self._lessons) >= _LESSONS_AT_ONCE or any(each.was_repaired for each in self._lessons):
            lessons, self._lessons = self._lessons, []
            self.workspace.models.run(partial(_store, lessons))

    def close(self) -> None:
        self.ledger.release()
        self.ledger.keeper.close()
        self.workspace.chores.stop()
        self.workspace.models.stop()
        for view in self.workspace.views.values() if self.options.learning else ():
            self._lessons += [] if view.is_ignored else view.guesses.lessons()
        if self._lessons:
            _store(self._lessons)

    async def model(self, view: View) -> Served | None:
        self.workspace.prepare(view, None)
        self.workspace.focus(view.document)
        model = await self.workspace.model(view)
        self.workspace.focus(view.document)  # The person may have typed in another meanwhile.
        return model

    async def run(
        self, model: Served, call: Callable[[], T], is_fresh: Callable[[], bool], backbone: bool = True
    ) -> tuple[T, float] | None:
        """The engine's answer and its milliseconds, or None if the request went stale in the queue."""

        def work() -> tuple[T, float] | None:
            if not is_fresh():
                return None
            model.engine.switches = replace(model.engine.switches, backbone=backbone)
            return timed(call)

        return await self.workspace.models.run(work)

    def freshness(self, kind: Kind, view: View) -> Callable[[], bool]:
        """A test of whether this request is still the newest of its kind, on an unchanged buffer."""
        revision = view.buffer.revision
        self._newest[kind] = token = object()
        return lambda: self._newest[kind] is token and view.buffer.revision == revision

    @contextmanager
    def request(
        self, kind: Kind, view: View, caret: Point, place: Place, model: Served, sides: tuple[str, str], explicit: bool
    ) -> Iterator[Event]:
        if kind != "expand":  # An expansion may be asked for after the caret has gone down.
            self.ledger.activity.visit(view.buffer.uri, caret)
        known = self.ledger.activity.fields(self.ledger.now_ms())
        known.update(explicit=explicit, scope=place.around.scope(place.line))
        event = self._keeper.begin(
            kind, *sides, place.language.name, model=model.engine.version, private=view.is_ignored, **known
        )
        try:
            yield event
        except BaseException:  # Mostly the editor's cancelling of the request.
            self._keeper.drop(event, "stale")
            raise

    def _mark(self, view: View, change: Change) -> None:
        """Mark the word that this key has ended, if it was typed in full and is in the abbreviation set."""
        language, (row, column) = view.cell.language_at(change.start.row), change.start
        if not (self.options.highlight and self.options.mode == "letters" and language):
            return
        word = word_before(change.line, column, language)
        if word not in view.abbreviations.get(language.name, ()) or len(word) >= self.ledger.activity.run:
            return
        if word_before(change.line, column + 1, language) == word + change.inserted:
            return
        place = view.document.place(view.cell, Point(row, column))
        if place and not place.around.inside:
            view.highlights.add(Point(row, column - len(word)), word)
