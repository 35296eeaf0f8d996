"""What to work out while the typist finds the next key: the answers to the likeliest ones."""

from collections.abc import Callable, Iterable

from stenocode.engine.candidates import Candidate
from stenocode.engine.suggestion import units
from stenocode.engine.suggestion.outlook import Chain, Outlook
from stenocode.engine.suggestion.preview import Preview
from stenocode.engine.suggestion.units import END, SPACES
from stenocode.languages import Language

ReadNextLine = Callable[[str], None]
_KEYS, _LEAST_CHANCE = 2, 0.15  # Work for a key that does not come is lost, and costs battery.
_NEAR_END, _LIKELY_END = 16, 0.5


def _likely_keys(rests: Iterable[tuple[str, float]]) -> list[str]:
    chances: dict[str, float] = {}
    for rest, chance in rests:
        chances[rest[:1]] = chances.get(rest[:1], 0) + chance
    ranked = sorted((key for key in chances if key not in ("", END)), key=lambda key: -chances[key])
    return [key for key in ranked[:_KEYS] if chances[key] >= _LEAST_CHANCE]


def _next_keys(outlook: Outlook, line: str, is_hurried: bool = False) -> list[str]:
    spot = outlook.spot(line)
    rests = [(unit[len(spot.typed) :], chance) for unit, chance in outlook.step(spot.stem, spot.typed).units]
    if spot.typed and rests and not rests[0][0]:
        rests += [(unit, chance * rests[0][1]) for unit, chance in outlook.step(line).units]
    return _likely_keys((rest.lstrip(SPACES) if is_hurried else rest, chance) for rest, chance in rests)


def _read_below(chain: Chain, taken: int, read_next_line: ReadNextLine) -> None:
    """If the line is likely to end soon after what is offered."""
    for end, chance, _ in chain.line_ends[:1]:
        if chance >= _LIKELY_END and end - taken <= _NEAR_END:
            read_next_line(chain.start + chain.text[:end])


def of_suggestion(
    outlook: Outlook, line: str, offer: tuple[str, float] | None, lines: int, read_next_line: ReadNextLine
) -> None:
    taken = offer[0] if offer else ""
    for text in [*[taken] * (bool(taken) and END not in taken), *_next_keys(outlook, line)]:
        outlook.chain(line + text, lines)
    _read_below(outlook.chain(line, lines), len(taken), read_next_line)


def of_preview(
    outlook: Outlook, preview: Preview, line: str, offer: Candidate | None, read_next_line: ReadNextLine
) -> None:
    """A sign or a space comes after what the typed letters stand for."""
    read = preview.as_far_as_typed(line)[0].text
    if offer:
        preview.of(offer.text)
    for key in _next_keys(outlook, read, is_hurried=True):
        is_apart = units.letter(outlook.setting.cursor.language).match(key) and outlook.spot(line).can_be_loose
        preview.of(line + (" " if is_apart else key))
    _read_below(outlook.chain(offer.text if offer else line), 0, read_next_line)


def of_completion(language: Language, line: str, found: list[Candidate], complete: Callable[[str], object]) -> None:
    typed = units.split(line, language)[1].lstrip(SPACES)
    typed *= bool(language.word.fullmatch(typed))
    for key in _likely_keys(
        (each.text[len(typed) :], each.probability) for each in found if each.text.startswith(typed)
    ):
        complete(line + key)
