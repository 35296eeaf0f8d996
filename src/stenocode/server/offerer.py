"""Suggestions, previews and completion lists: hard rules, then gates, then the engine."""

import asyncio
import re
from collections import deque
from dataclasses import replace
from functools import partial

from stenocode.engine.candidates import Candidate
from stenocode.privacy.secrets import redact
from stenocode.server import guesses, syntax, word_lists
from stenocode.server.buffers import Point, adds_marker
from stenocode.server.documents import Place
from stenocode.server.models import Served
from stenocode.server.offers import Offer, Rewrite
from stenocode.server.pace import Pace
from stenocode.server.session import Session, timed
from stenocode.server.workspace import View

LINES = 5
_LIKELY_REWRITE = 0.3  # Below it, a last word is taken to be the start of one.
_LARGE_LINES = 2_000
_LAST_WORD = re.compile(r"\s*[\w$]*\Z")


def _is_safe(head: str, text: str) -> bool:
    """Whether the text neither is a secret nor shows where one was. The engine never saw one, but could guess it."""
    return not adds_marker(head, head + text) and redact(head + text).endswith(text)


def _suggestion(model: Served, place: Place, view: View) -> Candidate | None:
    (before, after), lines = place.sides(), 1 if place.lead or place.trail else LINES
    return model.engine.suggest(before, place.language.name, after, 0.0, lines, view.document.path)


def _offered(model: Served, place: Place, view: View, may_rewrite: bool) -> tuple[Candidate | None, bool]:
    """With whether it is a preview, as it is while the line holds shorthand."""
    head, path = place.head, view.document.path
    found = (
        model.engine.preview(head, place.language.name, place.above, place.sides()[1], path) if may_rewrite else None
    )
    if found and not found.text.startswith(head):
        start = _LAST_WORD.sub("", head[-200:], count=1)
        if found.probability >= _LIKELY_REWRITE or not found.text.startswith(head[:-200] + start):
            return found, True
    return _suggestion(model, place, view), False


def _first_suggestion(model: Served, place: Place) -> Candidate | None:
    """By the counts alone. It has no string, since the rest of the file may show that to be secret."""
    from stenocode.engine.engine import Engine

    before, after = place.sides()
    found = Engine(replace(model.engine.model, backbone=None)).suggest(before, place.language.name, after, 0.0)
    return None if place.around.inside or not found or re.search("[\"'`]", found.text) else found


class Offerer:
    def __init__(self, session: Session) -> None:
        self._session, self._workspace = session, session.workspace
        self._ledger, self._keeper = session.ledger, session.ledger.keeper
        self._pace = Pace()
        self._previews: deque[Rewrite] = deque(maxlen=8)  # An editor may take one after more has been typed.

    def _place(self, view: View, caret: Point) -> Place | None:
        place = view.document.place(view.cell, caret) or view.document.inline(view.cell, caret)
        return place if place and self._workspace.serves(place.language) else None

    async def offer(
        self, view: View, caret: Point, explicit: bool, selected: str = "", may_rewrite: bool = False
    ) -> Offer | Rewrite | None:
        """How the line goes on. That must begin with `selected`, the rest of what a completion list has highlighted."""
        session, options, shown = self._session, self._session.options, self._ledger.offers.get("suggest")
        if shown and shown.stands_at(view.buffer, caret) and not self._workspace.is_paused:
            # It is being typed through, and is still the same suggestion.
            return shown if shown.rests[0].startswith(selected) else None
        self._ledger.withdraw("suggest")
        may_suggest, may_rewrite = options.suggestions or explicit, may_rewrite and options.previews
        if not (may_suggest or may_rewrite):
            return None
        is_fresh = session.freshness("suggest", view)
        if options.delay and not explicit:
            await asyncio.sleep(options.delay / 1000)
        if (model := await session.model(view)) is None or not is_fresh():
            return None
        nearby = None
        if len(view.buffer.lines) > _LARGE_LINES and model.engine.can_type_freely and not explicit:
            nearby = view.document.place_while_unread(view.cell, caret)
        if (place := nearby or self._place(view, caret)) is None:
            return None
        may_rewrite &= (
            session.mode_of(model) == "free" and bool(place.head.strip()) and redact(place.head) == place.head
        )
        with session.request("suggest", view, caret, place, model, place.sides(), explicit) as event:
            rest = place.rest.lstrip("\"'`") if place.around.inside else place.rest
            if not (explicit or syntax.only_closers(rest)) or not (may_suggest or may_rewrite):
                self._keeper.drop(event, "rule")
                return None
            if not self._keeper.trigger(event):
                return None
            ran: tuple[tuple[Candidate | None, bool], float] | None
            if nearby:
                ran = timed(lambda: (_first_suggestion(model, place), False))
                self._workspace.prepare(view, caret, seconds=0.01)
            else:
                ask = partial(_offered, model, place, view, may_rewrite)
                ran = await session.run(
                    model, ask, is_fresh, explicit or self._pace.allows_backbone(self._ledger.now_ms())
                )
                if ran:
                    self._pace.ran(self._ledger.now_ms(), not is_fresh())
            if ran is None:
                self._keeper.drop(event, "stale")
                return None
            (best, is_preview), latency_ms = ran
            added = best and (
                replace(best, text=best.text[min(len(place.head), len(best.text) - 1) :]) if is_preview else best
            )
            if not is_fresh():
                self._keeper.result(event, added, latency_ms)
                self._keeper.drop(event, "stale")
                return None
            standing = self._ledger.preview
            if (
                standing
                and best
                and is_preview
                and (standing.row, standing.text) == (caret.row, place.lead + best.text)
            ):
                self._keeper.result(event, None, latency_ms)
                self._keeper.drop(event, "empty")  # There is nothing new.
                standing.added = 0
                return standing
            self._ledger.withdraw_preview()
            # The engine has already cut the text where it would break the syntax.
            is_whole = best and (is_preview or may_suggest) and best.text.startswith(selected)
            broken = not (best and is_whole and _is_safe("" if is_preview else place.head, best.text))
            if not self._keeper.filter(event, added, latency_ms, broken=broken, is_preview=is_preview) or best is None:
                return None
            head = place.lead + place.head
            if is_preview:
                found = guesses.shifted(guesses.of(place.head, [best], place.language, is_whole=False), len(place.lead))
                preview = Rewrite(event, view.buffer, caret.row, head, place.lead + best.text, found, place.language)
                self._ledger.preview = preview
                self._previews.append(preview)
                return preview
            self._ledger.offer(
                offer := Offer(event, view.buffer, caret.row, head, place.rest + place.trail, [best.text])
            )
            return offer

    def accepted(self, number: int) -> None:
        self._ledger.accepted(number)
        for preview in [each for each in self._previews if each.event.seq == number]:
            self._previews.remove(preview)
            if (view := self._workspace.views.get(preview.buffer.uri)) and preview.row < len(view.buffer.lines):
                now_ms = self._ledger.now_ms()
                view.guesses.expect(
                    preview.row, preview.head, preview.text, preview.guesses, preview.language, now_ms, 1
                )
                self._session.show(view)
        self._session.show()

    async def complete(self, view: View, caret: Point) -> tuple[int, word_lists.WordList] | None:
        """The event's number, and the list."""
        session = self._session
        self._ledger.withdraw("complete")
        if not session.options.completion or self._ledger.preview:  # Shorthand before the word would mislead it.
            return None
        is_fresh = session.freshness("complete", view)
        model = await session.model(view)
        if model is None or not is_fresh() or (place := self._place(view, caret)) is None:
            return None
        before, after = place.sides()
        with session.request("complete", view, caret, place, model, (before, after), explicit=False) as event:
            if not word_lists.can_open(place):
                self._keeper.drop(event, "rule")
                return None
            find = partial(word_lists.find, model.engine, place, before, after, view.document.path)
            ran = await session.run(model, find, is_fresh, self._pace.allows_backbone(self._ledger.now_ms()))
            found = [token for token in (ran[0].tokens if ran else []) if _is_safe("", token.text)]
            found = word_lists.likeliest(found) if view.is_beside_another else found
            if ran:
                self._keeper.result(event, found[0] if found else None, ran[1])
            if ran is None or not is_fresh():
                self._keeper.drop(event, "stale")
                return None
            if rests := [token.text[len(ran[0].word) :] for token in found]:
                head, tail = place.lead + place.head, place.rest + place.trail
                self._ledger.offer(Offer(event, view.buffer, caret.row, head, tail, rests))
            else:
                self._keeper.drop(event, "empty")
            is_finished = ran[0].is_finished and (bool(found) or not view.is_beside_another)
            return event.seq, replace(ran[0], tokens=found, is_finished=is_finished)
