"""A line that is still being typed in shorthand: expanded, its last word included, and carried on."""

from collections.abc import Callable
from dataclasses import replace

from stenocode.engine import brackets
from stenocode.engine.candidates import Candidate, Doubt
from stenocode.engine.decoders.cuts import QUOTES
from stenocode.engine.expansion.doubts import ALTERNATIVES, DOUBTFUL
from stenocode.engine.suggestion import stopping
from stenocode.engine.suggestion.outlook import KEYS_OF_A_WORD, Outlook
from stenocode.engine.suggestion.stopping import Stop
from stenocode.engine.suggestion.units import SPACES

_READINGS, _RIVAL = 2, 0.25  # A reading of the start is weighed with the last word if it has that share of the best's.
_LEAST_WORD = 0.1  # Below it the last word is more likely a new name, and stays as typed.


class Preview:
    def __init__(self, outlook: Outlook, expand: Callable[[str], list[Candidate]]) -> None:
        """`expand` reads the start of a line."""
        self._outlook, self._expand = outlook, expand
        self._starts: dict[str, list[Candidate]] = {}

    def of(self, line: str) -> Candidate | None:
        spot, (found, is_known) = self._outlook.spot(line), self.as_far_as_typed(line)
        if is_known:
            word = self._outlook.spot(found.text).token * spot.can_be_loose
            found = self._carried_on(found, max(min(len(word), KEYS_OF_A_WORD) - len(spot.token), 0), spot.can_be_loose)
        return None if found.text == line else found

    def as_far_as_typed(self, line: str) -> tuple[Candidate, bool]:
        """The likeliest reading, and whether its last word could be told."""
        spot = self._outlook.spot(line)
        if spot.can_be_loose:
            return self._with_word(line.removesuffix(spot.token), spot.token)
        return self._start(line)[0], True

    def _start(self, text: str) -> list[Candidate]:
        if text not in self._starts:
            if len(self._starts) > 200:
                self._starts.clear()
            self._starts[text] = self._expand(text) if text.strip() else [Candidate(text, 1.0)]
        return self._starts[text]

    def _with_word(self, start: str, keys: str) -> tuple[Candidate, bool]:
        readings, options = self._start(start), []
        for reading in [each for each in readings[:_READINGS] if each.probability >= _RIVAL * readings[0].probability]:
            stem = reading.text.rstrip(SPACES)
            words = self._outlook.step(stem, (typed := reading.text[len(stem) :] + keys), is_loose=True).units
            options.append((reading.probability * (words[0][1] if words else 0), reading, stem, typed, words))
        _, reading, stem, typed, words = max(options, key=lambda option: option[0])
        is_known = bool(words) and words[0][1] >= _LEAST_WORD
        kept = next((each for each in words if each[0].lstrip(SPACES) == keys), (typed, 0.0))
        unit, chance = words[0] if is_known else kept
        text, word = stem + unit, unit.lstrip(SPACES)
        others = dict.fromkeys([*(each.lstrip(SPACES) for each, _ in words[: ALTERNATIVES + 1]), keys])
        doubt = Doubt(len(text) - len(word), len(text), word, tuple(each for each in others if each != word))
        doubts = reading.doubts + (doubt,) * (1 - chance >= DOUBTFUL)
        return Candidate(text, reading.probability * chance, doubts), is_known

    def _carried_on(self, typed: Candidate, left: int, is_whole: bool) -> Candidate:
        """`left` keys of its last word are still to be typed."""
        chain = self._outlook.chain(typed.text, in_shorthand=True, is_whole=is_whole)
        allowed = {0, *self._outlook.allowed(chain, self._closed_by_editor(typed.text), may_open=True)}
        stops = [Stop(0, 1, left), *(each._replace(keys=each.keys + left) for each in chain.stops)]
        stop = stopping.best(stops, [each for each in stops if each.end in allowed])
        return replace(typed, text=typed.text + chain.text[: stop.end], probability=typed.probability * stop.chance)

    def _closed_by_editor(self, line: str) -> str:
        """The text after the cursor, if it closes the line's own string or bracket. Or else it is the next line."""
        rest, spot = self._outlook.setting.after_cursor, self._outlook.spot(line)
        closer = brackets.CLOSER_OF.get(brackets.openers(brackets.unmatched(spot.symbols))[-1:], ";")
        return rest if rest[:1] == closer or (spot.inside and rest[:1] in QUOTES) else ""
