"""The words that an expansion or a preview has decided in one line, with what else they may be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stenocode.engine.candidates import Candidate
from stenocode.languages import Language, fields
from stenocode.languages.tokens import WORD
from stenocode.server.alignment import Span, aligned, moved, piece_before

_CANNOT_TELL = 0.3  # Below this chance a word stays as it was typed.
_SURE_AS_TYPED = 0.75  # Every new name is a little doubtful, and marking them all would teach people to ignore marks.
_SURE_LINE = 0.6


@dataclass(eq=False)
class Guess:
    span: Span
    choices: list[str]  # The first is what was put there.
    typed: str | None = None  # If it is one word, and all its keys have been typed.
    is_marked: bool = False


def _typed_spans(typed: str, text: str, language: Language) -> dict[Span, Span]:
    return {now: then for then, now in aligned(typed, text, language).items()}


def cautious(typed: str, best: Candidate, language: Language) -> Candidate:
    """With the words that the engine cannot tell left as they were typed."""
    text, doubts, sources = best.text, list(best.doubts), _typed_spans(typed, best.text, language)
    for at, doubt in reversed(list(enumerate(best.doubts))):
        source = sources.get((doubt.start, doubt.end))
        if source is None or doubt.probability is None or doubt.probability >= _CANNOT_TELL:
            continue
        if (keys := typed[slice(*source)]) != doubt.text:
            text, shift = text[: doubt.start] + keys + text[doubt.end :], len(keys) - len(doubt.text)
            others = tuple(each for each in (doubt.text, *doubt.alternatives) if each != keys)
            doubts[at] = replace(doubt, end=doubt.end + shift, text=keys, alternatives=others)
            doubts[at + 1 :] = [replace(d, start=d.start + shift, end=d.end + shift) for d in doubts[at + 1 :]]
    return replace(best, text=text, doubts=tuple(doubts))


def _doubted(best: Candidate, language: Language) -> Iterator[tuple[Span, list[str], float | None]]:
    """In whole pieces: an ending that is empty, or a stretch that starts inside a word, takes in what is before it."""
    text = best.text
    for doubt in best.doubts:
        start, end = doubt.start, doubt.end
        is_inside = (last := piece_before(text, start, language)) and (
            last[1] > start or not text[start : start + 1].strip()
        )
        first = last[0] if last and (is_inside or start == end) else start
        choices = [text[first:start] + each for each in (doubt.text, *doubt.alternatives)]
        yield (first, len(text[:end].rstrip())), choices, doubt.probability


def of(typed: str, found: Sequence[Candidate], language: Language, is_whole: bool = True) -> list[Guess]:
    """For the first candidate. Unless the line `is_whole`, its last word may have been taken before it was typed."""
    best, guesses = found[0], dict[Span, Guess]()
    tokens = language.lex(typed)
    names = {text for each in (tokens, *fields.code_in(tokens, language)) for kind, text in each if kind == WORD}
    for then, now in aligned(typed, best.text, language).items():
        if (keys := typed[slice(*then)]) in names:
            rivals = (each.text[slice(*span)] for each in found if (span := moved(then, typed, each.text, language)))
            choices = [best.text[slice(*now)], *(each for each in rivals if each != keys), keys]
            guesses[now] = Guess(now, list(dict.fromkeys(choices)), keys if is_whole or then[1] < len(typed) else None)
    for span, choices, chance in _doubted(best, language):
        guess = guesses.setdefault(span, Guess(span, []))
        guess.choices = list(dict.fromkeys([*choices, *guess.choices]))
        guess.is_marked = guess.typed != choices[0] or (chance or 0) < _SURE_AS_TYPED
    if (
        is_whole
        and best.text != typed
        and best.probability < _SURE_LINE
        and not any(each.is_marked for each in guesses.values())
    ):
        span = len(best.text) - len(best.text.lstrip()), len(best.text.rstrip())
        lines = dict.fromkeys([*(each.text.strip() for each in found), typed.strip()])
        guesses[span] = Guess(span, list(lines), is_marked=True)
    return sorted(guesses.values(), key=lambda each: each.span)


def shifted(guesses: list[Guess], columns: int) -> list[Guess]:
    return [replace(each, span=(each.span[0] + columns, each.span[1] + columns)) for each in guesses]
