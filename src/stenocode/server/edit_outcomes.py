"""Turns edits into telemetry: who wrote each character, and what became of what the server offered."""

from collections.abc import Callable

from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.server.activity import Activity, action_of
from stenocode.server.buffers import Buffer, Change
from stenocode.server.expansions import ExpandedLine
from stenocode.server.offers import Offer, Rewrite
from stenocode.telemetry.events import Action, Outcome

# A line counts as kept once this many more have been expanded, or this much time has passed.
_WATCHED_LINES = 5
_WATCHED_MS = 120_000


class Ledger:
    def __init__(self, keeper: Gatekeeper, clock: Callable[[], float]) -> None:
        self.keeper = keeper
        self.activity = Activity()
        self.offers: dict[str, Offer] = {}  # By kind: a suggestion and a completion list can be up together.
        self.preview: Rewrite | None = None
        self.expansions: list[ExpandedLine] = []
        self._taken: list[Offer] = []  # Recorded at the next edit that does not remove their text.
        self._clock, self._saved = clock, 0

    @property
    def saved(self) -> int:
        """The keys that suggestions and lists have saved."""
        return self._saved + sum(each.inserted - 1 for each in (*self.offers.values(), *self._taken) if each.inserted)

    def now_ms(self) -> float:
        return self._clock() * 1000

    def changed(self, buffer: Buffer, changes: list[Change]) -> Action:
        """Account for the changes of one message, and return what the last one was."""
        ours = self._follow_expansions(buffer, changes)
        action: Action = "expand"
        if (preview := self.preview) and not ours and preview.is_taken_by(buffer, changes):
            self.preview, ours = None, True
            self.keeper.finish(preview.event, "accepted", max(len(preview.text) - len(preview.head), 0))
        elif preview and (ours or not preview.follow(buffer, changes)):
            self.withdraw_preview()
        if ours:
            for change in changes:
                self.activity.edited(self.now_ms(), action, buffer.uri, change)
            for kind in list(self.offers):
                self.withdraw(kind)
        for change in [] if ours else changes:
            action, typed = action_of(change)
            taken = self._follow_offers(buffer, change, by_hand=bool(typed))
            self.keeper.typed(typed)
            action = "accept" if taken else action
            self.activity.edited(self.now_ms(), action, buffer.uri, change)
        return action

    def offer(self, offer: Offer) -> None:
        self.withdraw(offer.event.kind)
        self.offers[offer.event.kind] = offer

    def withdraw(self, kind: str, dismissed: bool = False) -> None:
        if offer := self.offers.pop(kind, None):
            if offer.inserted:
                self._taken.append(offer)
            else:
                self.keeper.finish(offer.event, offer.outcome(dismissed))

    def withdraw_preview(self, outcome: Outcome = "ignored") -> None:
        if preview := self.preview:
            self.preview = None
            self.keeper.finish(preview.event, outcome)

    def accepted(self, number: int) -> None:
        for kind, offer in list(self.offers.items()):
            if offer.event.seq == number:
                if kind == "complete" and offer.last_step > 1 and (suggestion := self.offers.get("suggest")):
                    suggestion.inserted = max(0, suggestion.inserted - offer.last_step)  # It was the list after all.
                offer.confirm()
                self.withdraw(kind)

    def dismissed(self) -> None:
        if "suggest" in self.offers or self.preview:
            self.activity.did("dismiss")
            self.withdraw_preview("cancelled")
            self.withdraw("suggest", dismissed=True)

    def expanded(self, expansion: ExpandedLine) -> None:
        for earlier in list(self.expansions):
            if earlier.applied is None or (earlier.buffer, earlier.row) == (expansion.buffer, expansion.row):
                self._settle(earlier)
        self.expansions.append(expansion)
        if len(self.expansions) > _WATCHED_LINES:
            self._settle(self.expansions[0])

    def release(self, buffer: Buffer | None = None) -> None:
        """Record everything that is open in a buffer, or in all of them."""
        if self.preview and buffer in (None, self.preview.buffer):
            self.withdraw_preview()
        for kind in [kind for kind, offer in self.offers.items() if buffer in (None, offer.buffer)]:
            self.withdraw(kind)
        for offer in [offer for offer in self._taken if buffer in (None, offer.buffer)]:
            self._record(offer)
        for expansion in [expansion for expansion in self.expansions if buffer in (None, expansion.buffer)]:
            self._settle(expansion)

    def _follow_offers(self, buffer: Buffer, change: Change, by_hand: bool) -> bool:
        """Whether the edit took an offer. One that agrees with both goes to the suggestion: a list closes unseen."""
        taken = False
        for kind in ("suggest", "complete"):
            if (offer := self.offers.get(kind)) is None:
                continue
            earlier = offer.inserted
            if not (offer.buffer is buffer and offer.follow(change, by_hand, credited=not (by_hand or taken))):
                self.withdraw(kind)
            elif offer.inserted > earlier:
                taken = True
                if earlier:  # An event stands for one key. Each further one counts as a typed character.
                    offer.inserted -= 1
                    self.keeper.typed(1)
        for offer in list(self._taken):
            if not (offer.buffer is buffer and offer.take_back(change) and offer.inserted):
                self._record(offer)
        return taken

    def _record(self, offer: Offer) -> None:
        self._taken.remove(offer)
        self._saved += offer.inserted - 1 if offer.inserted else 0
        self.keeper.finish(offer.event, offer.outcome(), offer.inserted)

    def _follow_expansions(self, buffer: Buffer, changes: list[Change]) -> bool:
        """Whether these changes are an edit of ours."""
        ours = False
        for expansion in list(self.expansions):
            if expansion.buffer is buffer and expansion.arrived():
                ours, expansion.at_ms = True, self.now_ms()
            elif self.now_ms() - expansion.at_ms > _WATCHED_MS or (
                expansion.buffer is buffer and not expansion.follow(changes, expansion.lines)
            ):
                self._settle(expansion)
        return ours

    def _settle(self, expansion: ExpandedLine) -> None:
        self.expansions.remove(expansion)
        if expansion.applied is None:
            self.keeper.drop(expansion.event, "stale")
        else:
            repairs = expansion.repairs()
            outcome: Outcome = "kept" if repairs is None else "repaired"
            self.keeper.finish(expansion.event, outcome, expansion.inserted(), repairs or ())
