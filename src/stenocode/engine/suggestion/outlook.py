"""How the line at one place may go on. Each step is remembered, so a key that follows them costs next to nothing."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from stenocode.engine.backbone_text import secrets_in
from stenocode.engine.decoders import cascade
from stenocode.engine.decoders.cuts import cuts
from stenocode.engine.decoders.judge import Judge
from stenocode.engine.suggestion import indentation, stopping, units
from stenocode.engine.suggestion.next_unit import SURE, NextUnit
from stenocode.engine.suggestion.setting import Setting
from stenocode.engine.suggestion.stopping import Stop
from stenocode.engine.suggestion.units import END, SPACES, Spot
from stenocode.languages.tokens import COMMENT
from stenocode.privacy import secrets

_MOST_UNITS = 40  # For each line.
_MOST_STEPS = 2_000
_HOPELESS = 0.05
_STILL_WORTH = 0.5  # Of the chance of the first stop that saves keys.
_SURE_SPACE = 0.9
_SURE_LINES = 0.4
KEYS_OF_A_WORD = 3  # In shorthand.
_SECRET_START = 4
_HAS_TEXT = re.compile(r"[\"'`#/]")


class Step(NamedTuple):
    units: list[tuple[str, float]]  # The likeliest first.
    inside: int


@dataclass
class Chain:
    """The likeliest units, one after the other. `text` follows `start`."""

    start: str
    text: str = ""
    stops: list[Stop] = field(default_factory=list)
    line_ends: list[Stop] = field(default_factory=list)


class Outlook:
    def __init__(self, setting: Setting, judge: Judge) -> None:
        self.setting, self._judge, self._language = setting, judge, setting.cursor.language
        self._steps: dict[tuple[str, str, bool], Step] = {}

    def spot(self, line: str) -> Spot:
        return Spot(self.setting.cursor, *units.split(line, self._language))

    def step(self, stem: str, typed: str = "", is_loose: bool = False) -> Step:
        if (key := (stem, typed, is_loose)) not in self._steps:
            if len(self._steps) >= _MOST_STEPS:
                self._steps.clear()
            spot = Spot(self.setting.cursor, *key)
            found = cascade.best_first(self._judge.chances(NextUnit(self.setting, spot), "unit", SURE))
            own = secrets_in(stem, self._language) if _HAS_TEXT.search(stem) else ()  # The setting has hidden the rest.
            hidden = {word for word in self._language.word.findall(" ".join(own)) if not word.isalpha()}
            self._steps[key] = Step([each for each in found if each[0].lstrip(SPACES) not in hidden], spot.inside)
        return self._steps[key]

    def chain(self, line: str, lines: int = 1, in_shorthand: bool = False, is_whole: bool = False) -> Chain:
        """From a line whose last unit may be unfinished, or `is_whole`."""
        stem, typed = (line, "") if is_whole else units.split(line, self._language)
        chain, chance, keys, bar, inside = Chain(line), 1.0, 0.0, _HOPELESS, None
        for _ in range(_MOST_UNITS * lines):
            if chain.text.endswith(END):
                typed, own = indentation.following(self.setting, self._judge.backbone, stem)
                if (chance := chance * own) < _SURE_LINES or chain.text.count(END) >= lines:
                    break
                chain.text += typed
                if typed == END:
                    stem, typed = stem + END, ""
                    continue
            step = self.step(stem, typed)
            if not step.units or (step.inside == COMMENT and inside not in (None, COMMENT)):
                break
            (unit, own), inside = step.units[0], step.inside
            added = unit[len(typed) :]
            spaced = sum(each for other, each in step.units if other.startswith(" ") and not other.startswith("  "))
            others = sum(each for other, each in step.units) - spaced
            if not typed and chain.text[-1:].strip() and spaced >= _SURE_SPACE * (spaced + others) and not in_shorthand:
                chain.stops.append(Stop(len(chain.text) + 1, chance * (1 - others) ** 1.5, keys + 1))
            if (chance := chance * own) < bar:
                break
            if unit == END:
                if chain.text[-1:].strip():
                    chain.line_ends.append(Stop(len(chain.text), chance, keys))
                if chain.text.count(END) + 1 >= lines or chance < _SURE_LINES or self.setting.after_cursor.strip():
                    break
            elif added:
                keys += min(len(added.lstrip(SPACES)), KEYS_OF_A_WORD) if in_shorthand and not inside else len(added)
                chain.stops.append(Stop(len(chain.text + added), chance, keys))
                bar = max(bar, min(chance * _STILL_WORTH * (keys > 2), 1 if lines == 1 else _SURE_LINES))
            chain.text, stem, typed = chain.text + added, stem + unit, ""
        return chain

    def allowed(self, chain: Chain, rest: str, may_open: bool = False) -> set[int]:
        """The lengths to which its text may be cut."""
        before, text = self.setting.cursor.unsettled + chain.start, chain.text.partition(secrets.MARKER[:4])[0]
        if _HAS_TEXT.search(whole := chain.start + text):  # The backbone has read no secret, but may know one.
            spans = secrets.find(whole, self._language.name)
            hidden = [first for first, last in spans if last > len(chain.start)]
            starts = {whole[first:last][:_SECRET_START] for first, last in spans if last - first > _SECRET_START}
            for start in (each for each in starts if not each.isalpha()):  # Or copy one from this very line.
                hidden += [at for at in [whole.find(start, max(len(chain.start) - _SECRET_START + 1, 0))] if at >= 0]
            text = whole[len(chain.start) : min([len(whole), *hidden])]
        found = cuts(self._language, before, text, rest, may_open)
        return found | {end + 1 for end in found if not rest.strip() and text[end : end + 1] in ("", " ")}

    def suggest(self, line: str, threshold: float, lines: int = 1) -> tuple[str, float] | None:
        chain = self.chain(line, lines)
        if chain.line_ends and line + chain.text[: chain.line_ends[0].end] == self.setting.line_below:
            return None
        allowed, text = self.allowed(chain, self.setting.after_cursor), chain.text
        ends = [each for each in chain.line_ends[: self._new_lines(chain)] if each.end in allowed]
        ends = [each for each in ends if END in text[: each.end] and each.chance >= max(threshold, _SURE_LINES)]
        if ends:
            return text[: ends[-1].end], ends[-1].chance
        stops = [each for each in chain.stops if END not in text[: each.end]]
        if not (options := [each for each in stops if each.end in allowed and each.chance >= threshold]):
            return None
        stop = stopping.best(stops, options)
        return text[: stop.end].ljust(stop.end), stop.chance

    def _new_lines(self, chain: Chain) -> int:
        """How many of its line ends come before a line that the file has next, or that would cut that one off."""
        first, *later = (chain.start + chain.text).split(END)
        below, known, count = self.setting.line_below, {first}, int(bool(chain.text.partition(END)[0].strip()))
        for line in filter(str.strip, later):
            if line in known or line == below or len(line) - len(line.lstrip()) < len(below) - len(below.lstrip()):
                break
            known, count = {*known, line}, count + 1
        return count
