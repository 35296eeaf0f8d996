"""One editor's requests: hard rules, then gates, then the engine. Nothing here knows the protocol."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.privacy.secrets import redact
from stenocode.server import syntax, word_lists
from stenocode.server.buffers import Change, Point, adds_marker
from stenocode.server.documents import Place
from stenocode.server.edit_outcomes import Ledger
from stenocode.server.highlights import word_before
from stenocode.server.models import Served
from stenocode.server.offers import Offer
from stenocode.server.options import Options
from stenocode.server.workspace import Screen, View, Workspace
from stenocode.telemetry.events import Event, Kind

T = TypeVar("T")


def _is_safe(head: str, text: str) -> bool:
    """Whether the text neither is a secret nor shows where one was. The engine never saw one, but could guess it."""
    return not adds_marker(head, head + text) and redact(head + text).endswith(text)


def _place(view: View, caret: Point) -> Place | None:
    return view.document.place(view.cell, caret) or view.document.inline(view.cell, caret)


class Session:
    def __init__(self, screen: Screen, folders: list[Path], options: Options, ledger: Ledger) -> None:
        self.workspace = Workspace(screen, folders)
        self.options, self.ledger = options, ledger
        self._screen = screen
        self._keeper: Gatekeeper = ledger.keeper
        self._newest: dict[Kind, object] = {}

    def changed(self, view: View, changes: list[Change]) -> None:
        self.workspace.focus(view.document)
        action = self.ledger.changed(view.buffer, changes)
        moved = view.highlights.follow(changes)
        if (action in ("type", "newline") and self._mark(view, changes[-1])) or moved:
            self._screen.highlight(view.buffer, list(view.highlights.marks))

    async def suggest(self, view: View, caret: Point, explicit: bool, selected: str = "") -> Offer | None:
        """The rest of the line. It must begin with `selected`, the rest of what a completion list has highlighted."""
        shown = self.ledger.offers.get("suggest")
        if shown and shown.stands_at(view.buffer, caret):
            # It is being typed through, and is still the same suggestion.
            return shown if shown.rests[0].startswith(selected) else None
        self.ledger.withdraw("suggest")
        if not (self.options.suggestions or explicit):
            return None
        is_fresh = self._freshness("suggest", view)
        model = await self.model(view)
        if model is None or not is_fresh() or (place := _place(view, caret)) is None:
            return None
        before, after = place.sides()
        with self.request("suggest", view, caret, place, model, (before, after), explicit) as event:
            rest = place.rest.lstrip("\"'`") if place.around.inside else place.rest
            if not (explicit or syntax.only_closers(rest)):
                self._keeper.drop(event, "rule")
                return None
            if not self._keeper.trigger(event):
                return None
            language, path = place.language.name, view.document.path
            ran = await self.run(
                lambda: model.engine.suggest(before, language=language, after=after, threshold=0.0, path=path), is_fresh
            )
            if ran is None or not is_fresh():
                if ran:
                    self._keeper.result(event, *ran)
                self._keeper.drop(event, "stale")
                return None
            best, latency_ms = ran
            # The engine has already cut the text where it would break the syntax.
            broken = not (best and best.text.startswith(selected) and _is_safe(place.head, best.text))
            if not self._keeper.filter(event, best, latency_ms, broken=broken) or best is None:
                return None
            self.ledger.offer(
                offer := Offer(
                    event, view.buffer, caret.row, place.lead + place.head, place.rest + place.trail, [best.text]
                )
            )
            return offer

    async def complete(self, view: View, caret: Point) -> tuple[int, word_lists.WordList] | None:
        """The event's number, and the list."""
        self.ledger.withdraw("complete")
        if not self.options.completion:
            return None
        is_fresh = self._freshness("complete", view)
        model = await self.model(view)
        if model is None or not is_fresh() or (place := _place(view, caret)) is None:
            return None
        before, after = place.sides()
        with self.request("complete", view, caret, place, model, (before, after), explicit=False) as event:
            if not word_lists.can_open(place):
                self._keeper.drop(event, "rule")
                return None
            ran = await self.run(
                lambda: word_lists.find(model.engine, place, before, after, view.document.path), is_fresh
            )
            found = [token for token in (ran[0].tokens if ran else []) if _is_safe("", token.text)]
            if ran:
                self._keeper.result(event, found[0] if found else None, ran[1])
            if ran is None or not is_fresh():
                self._keeper.drop(event, "stale")
                return None
            if rests := [token.text[len(ran[0].word) :] for token in found]:
                self.ledger.offer(
                    Offer(event, view.buffer, caret.row, place.lead + place.head, place.rest + place.trail, rests)
                )
            else:
                self._keeper.drop(event, "empty")
            return event.seq, replace(ran[0], tokens=found)

    async def model(self, view: View) -> Served | None:
        self.workspace.focus(view.document)
        model = await self.workspace.model(view)
        self.workspace.focus(view.document)  # The person may have typed in another meanwhile.
        return model

    async def run(self, call: Callable[[], T], is_fresh: Callable[[], bool]) -> tuple[T, float] | None:
        """The engine's answer and its milliseconds, or None if the request went stale in the queue."""

        def timed() -> tuple[T, float] | None:
            started = time.perf_counter()
            return (call(), (time.perf_counter() - started) * 1000) if is_fresh() else None

        return await self.workspace.models.run(timed)

    def _freshness(self, kind: Kind, view: View) -> Callable[[], bool]:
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

    def _mark(self, view: View, change: Change) -> bool:
        """Mark the word that this key has ended, if it was typed in full and is in the abbreviation set."""
        language, (row, column) = view.cell.language_at(change.start.row), change.start
        if not (self.options.highlight and language):
            return False
        word = word_before(change.line, column, language)
        if word not in view.abbreviations.get(language.name, ()) or len(word) >= self.ledger.activity.run:
            return False
        if word_before(change.line, column + 1, language) == word + change.inserted:
            return False
        place = view.document.place(view.cell, Point(row, column))
        if place is None or place.around.inside:
            return False
        view.highlights.add(Point(row, column - len(word)), word)
        return True
