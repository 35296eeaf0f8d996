"""What the backbone has read, kept from one request to the next.

Every piece is an entry of one trie, and is found only by way of all the pieces that it has seen. So nothing that was
computed for one text can be used for another.
"""

import os
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stenocode.engine.arrays import Floats
from stenocode.engine.backbone.network import CAPACITY, Network
from stenocode.engine.interruption import give_way, idle_options

Pieces = tuple[int, ...]
PASSAGE_PIECES = 128
_REREAD = 24  # The window's last pieces, which see the passages as the line does.
# A pass. An entry with an output has a row as wide as the vocabulary, and more of those leave the processor's cache.
_PASS_PIECES, _IDLE_PASS_PIECES, _PASS_OUTPUTS = 96, 48, 16
_KEPT_ENTRIES, _KEPT_OUTPUTS, _SLACK = 80, 56, 40  # Of lines. Every slot in use makes each pass slower.
_SHELVED, _LEAST_SHELVED, _OVERLAP = 2, 64, 16
_UNREAD, _NO_PIECE = -1, -1
_HIDDEN = np.float32(-1e9)


class Context(NamedTuple):
    """Each passage is read alone, and the window without them, so a change to one leaves the others cached."""

    window: Pieces
    passages: tuple[Pieces, ...] = ()


@dataclass(slots=True, eq=False)
class Entry:
    """One with no piece is a joint: what follows it starts at another position, and sees its `passages` too."""

    piece: int
    position: int
    parent: "Entry | None"
    passages: tuple["Entry", ...] = ()
    slot: int = _UNREAD
    sees: int = 0  # A bit for each slot, its own included.
    used: int = 0
    output: list[Floats] | None = None
    children: dict[object, "Entry"] = field(default_factory=dict)

    @property
    def key(self) -> object:
        return (self.position, self.passages) if self.piece == _NO_PIECE else self.piece

    def sight(self) -> int:
        """The slots that the next piece sees."""
        if self.piece != _NO_PIECE or self.parent is None:
            return self.sees
        found = self.parent.sight()
        for each in self.passages:
            found |= each.sight()
        return found


class _Pin(NamedTuple):
    context: Context
    window: list[Entry]
    passages: list[list[Entry]]
    rest: list[Entry]  # The joints, and the pieces that are read again.
    end: Entry

    @property
    def entries(self) -> list[Entry]:
        return [*self.window, *(entry for each in self.passages for entry in each), *self.rest]


class Cache:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.clear()

    def clear(self) -> None:
        self._start = Entry(self.network.start, 0, None, slot=0, sees=1)
        self._entries: list[Entry] = []  # Each after those that it sees.
        self._slots: list[Entry | None] = [self._start]
        self._pins: dict[tuple[bool, bool], _Pin] = {}  # By whether it has passages, and whether it is read ahead.
        self._pin = _Pin(Context(()), [], [], [], self._start)
        self._fully_read: _Pin | None = None
        self._shelf: list[tuple[Pieces, list[NDArray[np.float16]]]] = []  # The windows of other places.
        self._clock, self._next_sweep = 0, 0

    def open(self, context: Context) -> Entry:
        """The context's last entry. Entries of other contexts that were handed out before may be gone afterwards."""
        self._clock += 1
        kind, is_ahead = bool(context.passages), idle_options() is not None
        known = next((each for each in self._pins.values() if each.context == context), None)
        is_new = known is None or (not is_ahead and known is not self._pins.get((kind, False)))
        if is_new and not is_ahead:
            self._leave(context)
        self._pin = known or self._pinned(context)
        if is_new:
            self._pins.pop((kind, True), None)
            self._pins[kind, is_ahead] = self._pin
        if is_new or len(self._entries) > self._next_sweep:
            self._sweep(_KEPT_ENTRIES)
        if known is None:
            self._unshelve()
        return self._pin.end

    def follow(self, entry: Entry, pieces: Iterable[int]) -> list[Entry]:
        found = []
        for piece in pieces:
            entry = entry.children.get(piece) or self._add(Entry(piece, entry.position + 1, entry))
            entry.used = self._clock
            found.append(entry)
        return found

    def read(self, line: Sequence[Entry], wanted: Sequence[Entry], guesses: Sequence[Entry] = ()) -> None:
        """Give each of `wanted` its output, after the open context and `line`. `guesses` ride along with any pass."""
        pin, outputs = self._pin, dict.fromkeys(each for each in (*wanted, *guesses) if not each.output)
        own = [] if pin is self._fully_read else pin.entries
        if len(self._slots) + sum(each.slot == _UNREAD for each in (*own, *line)) + len(outputs) > CAPACITY:
            self._pins = {key: each for key, each in self._pins.items() if each is pin}
            self._sweep(0)
            outputs = dict.fromkeys(each for each in wanted if not each.output)
        if own and pin.passages:
            self._read_in_turn(pin.window, {})
            for passage in pin.passages:
                self._read_alone(passage)
        self._read_in_turn([*own, *line, *outputs], outputs)
        self._fully_read = pin

    def _add(self, entry: Entry) -> Entry:
        assert entry.parent
        entry.parent.children[entry.key] = entry
        self._entries.append(entry)
        return entry

    def _joint(self, parent: Entry, position: int, passages: tuple[Entry, ...] = ()) -> Entry:
        return parent.children.get((position, passages)) or self._add(Entry(_NO_PIECE, position, parent, passages, 0))

    def _pinned(self, context: Context) -> _Pin:
        """All passages end at the same position, and what sees them comes later."""
        window = context.window
        plain = len(window) - _REREAD * bool(context.passages)
        plain *= plain >= PASSAGE_PIECES or not context.passages
        entries = self.follow(self._start, window[:plain])
        if not context.passages:
            return _Pin(context, entries, [], [], entries[-1] if entries else self._start)
        joints = [self._joint(self._start, PASSAGE_PIECES - len(each)) for each in context.passages]
        passages = list(map(self.follow, joints, context.passages))
        ends = tuple(each[-1] for each in passages)
        joints.append(self._joint(entries[-1] if entries else self._start, plain or PASSAGE_PIECES, ends))
        rest = [*joints, *self.follow(joints[-1], window[plain:])]
        return _Pin(context, entries, passages, rest, rest[-1])

    def _read_in_turn(self, entries: Iterable[Entry], outputs: dict[Entry, None]) -> None:
        batch, count, most = list[Entry](), 0, _IDLE_PASS_PIECES if idle_options() else _PASS_PIECES
        for entry in [each for each in dict.fromkeys(entries) if each.slot == _UNREAD or each in outputs]:
            if len(batch) == most or (count == _PASS_OUTPUTS and entry in outputs):
                self._append(batch, outputs)
                batch, count = [], 0
            batch.append(entry)
            count += entry in outputs
        if batch:
            self._append(batch, outputs)

    def _append(self, batch: list[Entry], outputs: dict[Entry, None]) -> None:
        if len(self._slots) + len(batch) > CAPACITY:
            self._sweep(0)
        self._pass(batch, len(self._slots), outputs)

    def _read_alone(self, passage: list[Entry]) -> None:
        """In the first slots, since attention costs as much for a slot that is hidden."""
        if passage[0].slot != _UNREAD or len(self._slots) <= len(passage):
            return self._read_in_turn(passage, {})
        self._slots += [None] * len(passage)
        self._move(range(1, len(passage) + 1), range(len(self._slots) - len(passage), len(self._slots)))
        self._pass(passage, 1, {})

    def _pass(self, batch: list[Entry], first: int, outputs: dict[Entry, None]) -> None:
        """Into the slots from `first` on. An entry that lacks only its output is read again, into a slot to spare."""
        give_way()
        total, sights = first + len(batch), dict[Entry, int]()
        for slot, entry in enumerate(batch, first):
            assert entry.parent
            sights[entry] = (sights[entry.parent] if entry.parent.slot == _UNREAD else entry.parent.sight()) | 1 << slot
        packed = np.frombuffer(b"".join([each.to_bytes(total // 8 + 1, "little") for each in sights.values()]), "u1")
        hidden = np.unpackbits(~packed.reshape(len(batch), -1), 1, total, "little")
        rows = [row for row, entry in enumerate(batch) if entry in outputs]
        pieces, positions = [each.piece for each in batch], [each.position for each in batch]
        found = self.network.run(pieces, positions, hidden * _HIDDEN, rows or [0])
        self._slots[first:total] = [each if each.slot == _UNREAD else None for each in batch]
        for slot, entry in enumerate(batch, first):
            if entry.slot == _UNREAD and entry.parent:
                entry.slot, entry.sees = slot, entry.parent.sight() | 1 << slot
        for at, row in enumerate(rows):
            batch[row].output = [each[at].copy() for each in found]

    def _sweep(self, most: int) -> None:
        """Keep the pinned contexts, what the current tree uses, and the `most` latest entries besides."""
        kept = {self._start, *(entry for pin in (self._pin, *self._pins.values()) for entry in pin.entries)}
        latest = sorted((each for each in self._entries if each not in kept), key=lambda each: -each.used)
        for rank, entry in enumerate(latest):
            is_current = entry.used == self._clock
            if (rank < most or is_current) and entry.parent in kept and entry.piece != _NO_PIECE:
                kept.add(entry)
                entry.output = entry.output if rank < _KEPT_OUTPUTS or is_current else None
            elif entry.parent:
                del entry.parent.children[entry.key]
        for entry in self._pin.window:
            entry.output = None
        self._entries = [each for each in self._entries if each in kept]
        self._slots = [each if each in kept else None for each in self._slots]
        size = len(self._slots) - self._slots.count(None)
        holes = [slot for slot in range(size) if not self._slots[slot]]
        self._move([slot for slot in range(size, len(self._slots)) if self._slots[slot]], holes)
        del self._slots[size:]
        self._next_sweep = len(self._entries) + _SLACK

    def _move(self, sources: Sequence[int], targets: Sequence[int]) -> None:
        if not sources:
            return
        old, new = np.array(sources), np.array(targets)
        for each in self.network.slots:
            each[:, new] = each[:, old]
        for source, target in zip(sources, targets, strict=True):
            self._slots[target], self._slots[source] = (entry := self._slots[source]), None
            if entry:
                entry.slot = target
        for entry in self._entries:
            if entry.slot > 0 and entry.parent:
                entry.sees = entry.parent.sight() | 1 << entry.slot

    def _leave(self, context: Context) -> None:
        """On a jump to another place, put the old window on the shelf, at half the size."""
        old = max((each.window for (_, ahead), each in self._pins.items() if not ahead), key=len, default=[])
        pieces = tuple(each.piece for each in old if each.slot != _UNREAD)
        if 2 * _shared(pieces, context.window) >= len(pieces):
            return
        is_same_place = array("i", pieces[-_OVERLAP:]).tobytes() in array("i", context.window).tobytes()
        if len(pieces) >= _LEAST_SHELVED and not is_same_place:
            slots = np.array([each.slot for each in old[: len(pieces)]])
            self._shelf.append((pieces, [each[:, slots].astype(np.float16) for each in self.network.slots]))
        self._pins = {key: each for key, each in self._pins.items() if each.context.window == context.window}

    def _unshelve(self) -> None:
        window, first = self._pin.window, len(self._slots)
        pieces, read = tuple(each.piece for each in window), sum(each.slot != _UNREAD for each in window)
        for at, (shelved, arrays) in enumerate(self._shelf):
            if (size := _shared(shelved, pieces)) > read + _OVERLAP and first + size - read <= CAPACITY:
                for slots, stored in zip(self.network.slots, arrays, strict=True):
                    slots[:, first : first + size - read] = stored[:, read:size]
                for slot, entry in enumerate(window[read:size], first):
                    entry.slot, entry.sees = slot, (entry.parent or entry).sight() | 1 << slot
                self._slots += window[read:size]
                del self._shelf[at]
                break
        del self._shelf[:-_SHELVED]


def _shared(first: Pieces, second: Pieces) -> int:
    return len(os.path.commonprefix([first, second]))
