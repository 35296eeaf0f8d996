"""Leaning towards what was typed. Changing a right line or a new name does more harm than leaving a short one."""

from itertools import starmap

from stenocode.engine import channel
from stenocode.engine.channel import Mode
from stenocode.engine.expansion.lines import Reading
from stenocode.engine.expansion.word_beam import Slot

_UNUSUAL_SPACING = 1.5  # In log odds. A line that is spaced so unlike its file was hardly typed in full.
_NAME_FROM_AFAR = 0.2
_SLIP = 15.0  # The fitted typists slip so seldom that the rankers hardly believe in it.


def _is_slip(slot: Slot, index: int) -> bool:
    """Whether a word that nothing knows, and that the line does not declare, is one key from this word of the file."""
    known = slot.features
    if index >= len(known) or not known["slip"][index] or not known["uncounted"][0]:
        return False
    if known["assigned"][0] or known["in_declaration"][0] or known["starts_line"][0] and not known["is_owner"][0]:
        return False
    return bool(known["frequency:near"][index] or known["frequency:file"][index])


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
        slipped = (_is_slip(slot, at) for slot in slots for at in slot.features["slip"].nonzero()[0].tolist())
        return 1 if is_odd or any(slipped) else mode.in_full
    changed = [(slot, index) for slot, index in zip(slots, reading.choice, strict=True) if index]
    return _NAME_FROM_AFAR ** any(starmap(_renames, changed)) * _SLIP ** any(starmap(_is_slip, changed))
