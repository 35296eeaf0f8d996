"""Leaning towards what was typed. Changing a right line or a new name does more harm than leaving a short one."""

import math
from collections.abc import Iterator
from itertools import starmap

from stenocode.engine import channel
from stenocode.engine.channel import Mode
from stenocode.engine.expansion.lines import Reading
from stenocode.engine.expansion.word_beam import Slot
from stenocode.engine.shortening import parts

_UNUSUAL_SPACING = 1.5  # In log odds. A line that is so unlike its file, with no space beside a sign, is hurried.
_NAME_FROM_AFAR = 0.2
_FIELD_APART = 0.02  # For changing a name in a string's field that stays elsewhere on the line, which may bind it.
_SLIP = 15.0  # The fitted typists slip so seldom that the rankers hardly believe in it.


def _is_slip(slot: Slot, index: int, way: str = "slip") -> bool:
    """Whether a word that nothing knows, and that the line does not declare, is near this one of the file."""
    known = slot.features
    if index >= len(known) or not known[way][index] or not known["uncounted"][0]:
        return False
    if known["assigned"][0] or known["in_declaration"][0] or known["starts_line"][0] and not known["is_owner"][0]:
        return False
    return bool(known["frequency:near"][index] or known["frequency:file"][index])


def _near_misses(slots: list[Slot], way: str) -> Iterator[tuple[str, str]]:
    """Typed words, each with a word of the file."""
    for slot in slots:
        indices = slot.features[way].nonzero()[0].tolist()
        yield from ((slot.words[0], slot.words[at]) for at in indices if _is_slip(slot, at, way))


def _stops_in_a_part(typed: str, word: str) -> bool:
    """`sheet` beside `sheet_name` may well be another name, and `sheet_n` hardly is."""
    return len(parts(typed)) > 1 and parts(typed)[-1].lower() not in map(str.lower, parts(word))


def _is_bound(slot: Slot) -> bool:
    known = slot.features
    is_assigned = known["assigned"][0] and not (known["is_member"][0] or known["in_brackets"][0])
    return bool(known["declared"][0] or is_assigned)


def _renames(slot: Slot, index: int) -> bool:
    """Whether a name that the line declares or assigns to becomes another, which is not in sight."""
    known = slot.features
    is_at_hand = index < len(known) and (known["in_sight"][index] or known["keyword"][index])
    return bool(_is_bound(slot) and not is_at_hand and slot.found[slot.words[index]][1] != channel.WHOLE)


def favour(reading: Reading, slots: list[Slot], mode: Mode) -> float:
    """What the rankers' odds of a reading are multiplied by."""
    if reading.is_as_typed:
        is_odd = reading.layout.loss >= _UNUSUAL_SPACING
        if any(_near_misses(slots, "slip")) or (is_odd and not reading.layout.typed):
            return 1
        is_doubtful = is_odd or any(starmap(_stops_in_a_part, _near_misses(slots, "prefix")))
        return math.sqrt(mode.in_full) if is_doubtful else mode.in_full
    changed = [(slot, index) for slot, index in zip(slots, reading.choice, strict=True) if index]
    kept = {slot.words[0] for slot, index in zip(slots, reading.choice, strict=True) if not index}
    splits_field = any(slot.features["in_field"][0] and slot.words[0] in kept for slot, _ in changed)
    odds = _NAME_FROM_AFAR ** any(starmap(_renames, changed)) * _SLIP ** any(starmap(_is_slip, changed))
    return odds * _FIELD_APART**splits_field
