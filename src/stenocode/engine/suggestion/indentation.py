"""How the next line of a suggestion is indented."""

import math
from collections.abc import Callable

from stenocode.engine.backbone.prompt import Backbone, Prompt
from stenocode.engine.brackets import CLOSER_OF
from stenocode.engine.suggestion.frontier import Frontier
from stenocode.engine.suggestion.setting import Setting
from stenocode.engine.suggestion.units import END, SPACES, Spot

_REPEAT_WEIGHT = 0.7
_DEEPER, _SAME, _AS_BEFORE = 0.95, 0.7, 0.97  # Chances, when there is no backbone to ask.


def of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(SPACES))]


def _as_before(written: str, line: str) -> str | None:
    """As after the same line further up, or else the same kind of block's head, shifted as this one is."""
    lines = [each for each in written.split(END) if each.strip()]
    forms: list[Callable[[str], object]] = [str.strip, lambda text: (text.split()[:1], text[-1:])]
    for form in forms[: 1 + line.endswith("{")]:
        for earlier, following in zip(lines[-2::-1], lines[:0:-1], strict=True):
            if form(earlier) == form(line) and (depth := len(of(line)) + len(of(following)) - len(of(earlier))) >= 0:
                return (of(line) + of(following))[:depth]
    return None


def _by_backbone(setting: Setting, backbone: Backbone, stem: str) -> dict[str, float]:
    prompt, found = Prompt(backbone, setting.cursor, stem, setting.passages), dict[str, float]()
    for unit, (fit, _) in Frontier(prompt, Spot(setting.cursor, stem, is_indented=False), "").search({}).items():
        key = END if unit == END else of(unit)
        found[key] = found.get(key, 0) + math.exp(fit)
    return {key: chance / (sum(found.values()) or 1) for key, chance in found.items()}


def following(setting: Setting, backbone: Backbone | None, stem: str) -> tuple[str, float]:
    """The indentation after `stem`, which ends a line, or END for a blank line. With its chance."""
    line, language = stem.rstrip().rpartition(END)[2], setting.cursor.language
    own, last = of(line), line[-1:]
    opens = last in CLOSER_OF or (last == ":" and bool(language.block_words))
    chances = _by_backbone(setting, backbone, stem) if backbone else {}
    if (repeated := _as_before(setting.cursor.written, line)) is not None:
        share = _REPEAT_WEIGHT if chances else _AS_BEFORE
        chances = {key: chance * (1 - share * (key != END)) for key, chance in chances.items()}
        chances[repeated] = chances.get(repeated, 0) + share * (1 - chances.get(END, 0))
    if opens:
        least = len(own) + (last == ":")  # An empty block's brace stands under its head, as do Go's cases.
        chances = {key: chance for key, chance in chances.items() if key != END and len(key) >= least}
    elif language.block_words and not setting.cursor.opened and last not in ",\\":
        chances = {key: chance for key, chance in chances.items() if key == END or len(key) <= len(own)}
    usual = (own + ("\t" if "\t" in own else language.indent), _DEEPER) if opens else (own, _SAME)
    return max(chances.items(), key=lambda each: each[1], default=usual)
