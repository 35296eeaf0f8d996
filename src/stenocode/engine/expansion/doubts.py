"""The places of an expanded line that may be wrong."""

from collections.abc import Iterable, Mapping
from itertools import accumulate

from stenocode.engine.candidates import Doubt
from stenocode.engine.expansion.lines import Reading
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.expansion.word_beam import Slot

DOUBTFUL = 0.08  # The chance of being wrong from which a place is named.
_NO_WORD = 0.02  # Weighs against the words' mistrust, since the fault may be a space or a sign.
ALTERNATIVES = 4
_LEAST_CHANCE = 0.002


def _rivals(own: int, others: Iterable[tuple[int, float]]) -> dict[int, float]:
    """The summed chance of each other choice."""
    found: dict[int, float] = {}
    for choice, chance in others:
        if choice != own:
            found[choice] = found.get(choice, 0) + chance
    return found


def _likeliest(chances: Mapping[int, float]) -> list[int]:
    return [at for at in sorted(chances, key=lambda at: -chances[at]) if chances[at] >= _LEAST_CHANCE][:ALTERNATIVES]


def of(reading: Reading, chances: Mapping[Reading, float], line: TypedLine, slots: list[Slot]) -> list[Doubt]:
    """The chance that no reading is right is shared among the words, by how far the word ranker mistrusts each."""
    unexplained, found = max(1 - sum(chances.values()), 0), []
    mistrust = [1.001 - float(slot.chances[index]) for slot, index in zip(slots, reading.choice, strict=True)]
    starts = list(accumulate(map(len, reading.pieces), initial=0))
    for number, (slot, index) in enumerate(zip(slots, reading.choice, strict=True)):
        rivals = _rivals(index, ((each.choice[number], chance) for each, chance in chances.items()))
        wrong = sum(rivals.values()) + unexplained * mistrust[number] / (sum(mistrust) + _NO_WORD)
        if wrong >= DOUBTFUL:
            words, piece = slot.words, line.piece_of[slot.position]
            weights = _rivals(index, [*rivals.items(), *enumerate((unexplained * slot.chances).tolist())])
            others = dict.fromkeys([*_likeliest(weights), *[0] * (index > 0)])  # The word as typed is always one.
            start = starts[piece] + reading.pieces[piece].index(words[index])
            alternatives = tuple(words[at] for at in others)
            found.append(Doubt(start, start + len(words[index]), words[index], alternatives, max(1 - wrong, 0)))
    rivals = _rivals(reading.ending, ((each.ending, chance) for each, chance in chances.items()))
    if sum(rivals.values()) >= DOUBTFUL:
        tails, end = {each.ending: each.tail for each in sorted(chances, key=chances.__getitem__)}, starts[line.end]
        found.append(Doubt(end - len(reading.tail), end, reading.tail, tuple(tails[at] for at in _likeliest(rivals))))
    return sorted(found, key=lambda doubt: doubt.start)
