"""One editor's requests: hard rules, then gates, then the engine. Nothing here knows the protocol."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from stenocode.errors import StenoError
from stenocode.gates.serving import Gatekeeper, Scored
from stenocode.privacy.secrets import MARKER, redact
from stenocode.server import expansions, indentation, syntax
from stenocode.server.buffers import Change, Edit, Point
from stenocode.server.documents import Place
from stenocode.server.expansions import Expansion
from stenocode.server.highlights import word_before
from stenocode.server.ledger import Ledger
from stenocode.server.models import Model
from stenocode.server.offers import Offer
from stenocode.server.options import Options
from stenocode.server.workspace import NO_MODEL, Screen, View, Workspace
from stenocode.telemetry.events import Event, Kind

T = TypeVar("T")

_ALTERNATIVES = 5
_COMPLETIONS = 10
_MARK = MARKER.strip("<>")


def _is_safe(head: str, text: str) -> bool:
    """Whether the text neither is a secret nor shows where one was. The engine never saw one, but could guess it."""
    return (head + text).count(_MARK) == head.count(_MARK) and redact(head + text).endswith(text)


class Session:
    def __init__(self, screen: Screen, folders: list[Path], options: Options, ledger: Ledger) -> None:
        self.workspace = Workspace(screen, folders)
        self.options, self.ledger = options, ledger
        self._screen = screen
        self._keeper: Gatekeeper = ledger.keeper
        self._newest: dict[Kind, object] = {}

    def changed(self, view: View, changes: list[Change]) -> None:
        self.workspace.focus(view.document, edited=True)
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
        model = await self._model(view)
        if model is None or not is_fresh() or (place := view.document.place(view.cell, caret)) is None:
            return None
        before, after = place.sides()
        with self._request("suggest", view, caret, place, model, (before, after), explicit) as event:
            if place.around.inside or not (explicit or syntax.only_closers(place.rest)):
                self._keeper.drop(event, "rule")
                return None
            if not self._keeper.trigger(event):
                return None
            language = place.language
            ran = await self._run(
                lambda: model.engine.suggest(before, language=language.name, after=after, threshold=0.0), is_fresh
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
            self.ledger.offer(offer := Offer(event, view.buffer, caret.row, place.head, place.rest, [best.text]))
            return offer

    async def complete(self, view: View, caret: Point) -> tuple[int, str, Sequence[Scored]] | None:
        """The event's number, the word being typed, and whole tokens for it, best first."""
        self.ledger.withdraw("complete")
        if not self.options.completion:
            return None
        is_fresh = self._freshness("complete", view)
        model = await self._model(view)
        if model is None or not is_fresh() or (place := view.document.place(view.cell, caret)) is None:
            return None
        before, after = place.sides()
        with self._request("complete", view, caret, place, model, (before, after), explicit=False) as event:
            if place.around.inside:
                self._keeper.drop(event, "rule")
                return None
            language = place.language.name
            ran = await self._run(
                lambda: model.engine.complete(before, language=language, after=after, k=_COMPLETIONS), is_fresh
            )
            word = word_before(place.line, caret.column, place.language)
            found = [
                token for token in (ran[0] if ran else []) if token.text.startswith(word) and _is_safe("", token.text)
            ]
            if ran:
                self._keeper.result(event, found[0] if found else None, ran[1])
            if not (found and is_fresh()):
                self._keeper.drop(event, "empty" if is_fresh() else "stale")
                return None
            rests = [token.text[len(word) :] for token in found if token.text != word]
            self.ledger.offer(Offer(event, view.buffer, caret.row, place.head, place.rest, rests))
            return event.seq, word, found

    async def expand(self, view: View, caret: Point, mode: str | None, advance: bool = True) -> Edit | None:
        """The edit that expands the caret's line and, with `advance`, opens the next. None if the buffer changed."""
        revision, typed = view.buffer.revision, view.buffer.lines[caret.row]
        expansion = await self._expansion(view, caret, mode or self.options.mode)
        if view.buffer.revision != revision:
            return None
        line = expansion.lines[0] if expansion else typed
        if expansion:
            expansion.propose(line)
        place = view.document.place(view.cell, Point(caret.row, len(typed)))
        opening = indentation.line_break(view.buffer.lines, caret, line, place)
        if not advance:
            return indentation.in_place(view.buffer.lines, opening, line) if line != typed else None
        if line == typed:
            return opening
        self._keeper.typed(1)  # The key stands in for Enter.
        moved_down = len(typed) - opening.start.column  # Closing braces, which the expansion has not changed.
        return replace(opening, start=Point(caret.row, 0), text=line[: len(line) - moved_down] + opening.text)

    def cycle(self, view: View) -> Edit | None:
        """The edit that puts the next alternative in place of the last expansion, unless that has been edited."""
        if (expansion := self.cyclable(view)) is None:
            return None
        line = expansion.lines[(expansion.lines.index(expansion.line) + 1) % len(expansion.lines)]
        expansion.propose(line)
        self._keeper.typed(1)
        return Edit(Point(expansion.row, 0), line)

    def cyclable(self, view: View) -> Expansion | None:
        last = self.ledger.expansions[-1] if self.ledger.expansions else None
        return (
            last
            if last and last.buffer is view.buffer and last.applied is not None and last.line in last.lines
            else None
        )

    async def _expansion(self, view: View, caret: Point, mode: str) -> Expansion | None:
        buffer, revision, typed = view.buffer, view.buffer.revision, view.buffer.lines[caret.row]
        for last in self.ledger.expansions[-1:]:
            if last.applied is None and (last.buffer, last.row, last.typed, last.mode) == (
                buffer,
                caret.row,
                typed,
                mode,
            ):
                return last  # The editor asks again because the person typed on, further down.
        model = await self._model(view)
        if model is None:
            self._screen.warn(NO_MODEL)
        if model is None or buffer.revision != revision or not typed.strip():
            return None
        if (place := view.document.place(view.cell, caret)) is None:
            return None
        with self._request("expand", view, caret, place, model, place.sides(), explicit=True) as event:
            arguments = {"language": place.language.name, "before": place.above, "after": place.below, "mode": mode}
            try:
                ran = await self._run(lambda: model.engine.expand(typed, k=_ALTERNATIVES, **arguments), lambda: True)
            except StenoError as error:
                self._screen.warn(f"Stenocode left the line as it is: {error}")
                ran = None
            found = [line for line in (ran[0] if ran else []) if line.text.count(_MARK) == typed.count(_MARK)]
            lines = expansions.ring(typed, [line.text for line in found])
            if ran:
                self._keeper.result(event, found[0] if len(lines) > 1 else None, ran[1])
            if len(lines) == 1 or buffer.lines[caret.row : caret.row + 1] != [typed]:
                self._keeper.drop(event, "empty" if len(lines) == 1 else "stale")
                return None
            expansion = Expansion(
                event, buffer, place.language, mode, caret.row, typed, lines, self.ledger.now_ms(), typed
            )
            self.ledger.expanded(expansion)
            return expansion

    async def _model(self, view: View) -> Model | None:
        self.workspace.focus(view.document)
        return await self.workspace.model(view)

    async def _run(self, call: Callable[[], T], is_fresh: Callable[[], bool]) -> tuple[T, float] | None:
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
    def _request(
        self, kind: Kind, view: View, caret: Point, place: Place, model: Model, sides: tuple[str, str], explicit: bool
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
