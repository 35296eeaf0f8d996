"""Other lines that the typist may have meant: words that were typed as one, and a space in place of a sign."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise, product

from stenocode.engine import brackets, channel
from stenocode.engine.counts.mixture import CORPUS
from stenocode.engine.counts.symbols import is_value, is_word
from stenocode.engine.counts.tables import Table
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.expansion.word_features import spelling
from stenocode.engine.readings import Finder
from stenocode.languages import Language, grammar

Split = tuple[float, tuple[str, ...]]  # Its rough log probability, and the words.
Variant = tuple[str, float]  # What might have been typed, and the log odds of typing the line instead.

_LONGEST_JOINED, _MOST_JOINED = 50, 3
_KEYWORD, _KNOWN_NAME, _MARGIN = -2.0, -5.0, 2.5
_SPLITS, _VARIANTS, _DEPTH = 3, 3, 4.0
_JOINED, _NO_SIGN = -1.5, -2.0
_MOST_GAPS = 3


@cache
def _keyword_forms(language: Language) -> dict[str, float]:
    found: dict[str, float] = {}
    for word in language.keywords | language.declarers:
        for form in {word, *(word[:size] for size in range(2, len(word))), *channel.CUSTOMARY.get(word, ())}:
            found[form] = max(
                found.get(form, -math.inf), _KEYWORD + channel.fit(form, channel.flat(form), word, channel.FREE)[0]
            )
    return found


@cache
def _has_types(language: Language) -> bool:
    return grammar.can_parse(language, ["Type", "name", " =", "value", " ;"], "{", " {")


class _Splitter:
    """Of two words with only a space between them, one is a keyword or the first is a type."""

    def __init__(self, language: Language, finder: Finder, tables: list[Table]) -> None:
        self._language, self._finder, self._tables = language, finder, tables
        self._forms = _keyword_forms(language)
        self._found: dict[tuple[str, bool], list[Split]] = {}

    def of(self, typed: str) -> list[Split]:
        """With the word as it is, if any other way comes near that. The best first."""
        whole = self._name(typed)
        found = [each for each in self._best(typed, True) if len(each[1]) > 1 and each[0] > whole - _MARGIN]
        return sorted([*found, (whole, (typed,))], reverse=True)

    def _name(self, typed: str) -> float:
        if typed.isdigit():
            return _KNOWN_NAME
        if not self._language.word.fullmatch(typed):
            return -math.inf
        finder, standard = self._finder, self._language.standard_names
        known = (fit[0] for word, fit in finder.anywhere(typed).items() if finder.is_local(word) or word in standard)
        return max(_KNOWN_NAME + max(known, default=-math.inf), spelling(typed, self._tables) - len(typed) / 4 - 2)

    def _is_type(self, typed: str) -> bool:
        return any(word[0].isupper() for table in self._tables[:CORPUS] for word in table.starting_with(typed, 3))

    def _best(self, typed: str, may_be_name: bool) -> list[Split]:
        if (key := (typed, may_be_name)) not in self._found:
            scores = {words: score for score, words in sorted(self._splits(typed, may_be_name))}
            best = sorted(scores.items(), key=lambda each: -each[1])
            self._found[key] = [(score, words) for words, score in best][: _SPLITS + 1]
        return self._found[key]

    def _splits(self, typed: str, may_be_name: bool) -> Iterator[Split]:
        if (
            whole := max(self._forms.get(typed, -math.inf), self._name(typed) if may_be_name else -math.inf)
        ) > -math.inf:
            yield whole, (typed,)
        for at in range(1, len(typed)):
            head, tail = typed[:at], typed[at:]
            if head in self._forms:
                yield from ((self._forms[head] + score, (head, *words)) for score, words in self._best(tail, True))
            elif may_be_name and (tail[:3] in self._forms and len(tail) > 2 or tail[:2] in self._language.keywords):
                yield from ((self._name(head) + score, (head, *words)) for score, words in self._best(tail, False))
            if (
                may_be_name
                and 3 <= at <= min(len(typed) - 2, 10)
                and _has_types(self._language)
                and self._is_type(head)
            ):
                yield self._name(head) + self._name(tail), (head, tail)


def _is_hurried(line: TypedLine) -> bool:
    """Nobody leaves out the space between two words, and types it beside signs."""
    pairs = pairwise(zip(line.symbols, line.piece_of[: line.own], strict=False))
    return not any(b > a + 1 and not (is_value(left) and is_value(right)) for (left, a), (right, b) in pairs)


def split_words(line: TypedLine, finder: Finder, positions: list[int]) -> list[Variant]:
    """`positions` are those of the words that were not well explained."""
    fitting = [at for at in positions if 4 <= len(line.symbols[at]) <= _LONGEST_JOINED]
    positions = sorted(fitting, key=lambda at: -len(line.symbols[at]))[:_MOST_JOINED]
    if not (positions and _is_hurried(line)):
        return []
    splitter, found = _Splitter(line.language, finder, line.tables), []
    for splits in product(*(splitter.of(line.symbols[at]) for at in positions)):
        pieces = line.pieces.copy()
        for at, (_, words) in zip(positions, splits, strict=True):
            pieces[line.piece_of[at]] = " ".join(words)
        if spaces := sum(len(words) - 1 for _, words in splits):
            found.append((sum(score for score, _ in splits), "".join(pieces), _JOINED * math.sqrt(spaces)))
    found.sort(reverse=True)
    return [(text, odds) for score, text, odds in found[:_VARIANTS] if score > found[0][0] - _DEPTH]


def with_signs(line: TypedLine, symbols: list[str], can_parse: Callable[[list[str]], bool]) -> list[Variant]:
    """For a line whose likeliest `symbols` cannot parse: an opening bracket, a comma or a colon between two values."""
    gaps: dict[int, tuple[str, ...]] = {}
    may_have_colon = bool(line.language.block_words) or symbols[0] not in line.language.keywords or " {" in symbols
    for at, (left, right) in enumerate(pairwise(symbols), 1):
        if at == 1 and left in line.language.keywords and right != " (":
            gaps[at] = ("(",)
        elif (is_value(left) or left in (" )", " ]")) and is_value(right):
            gaps[at] = ("(", ",", *":" * may_have_colon) if is_word(left) else (",",)
    found = []
    for signs in product(*(("", *each) for each in gaps.values())) if len(gaps) <= _MOST_GAPS else ():
        pieces, mended = line.pieces.copy(), symbols.copy()
        for at, sign in reversed([each for each in zip(gaps, signs, strict=True) if each[1]]):
            piece = line.piece_of[at]
            space = pieces[piece - 1] if pieces[piece - 1].isspace() else ""
            pieces[piece - 1] = pieces[piece - 1].removesuffix(space) + sign + space * (sign != "(")
            mended.insert(at, f" {sign}")
        closers = [f" {brackets.CLOSER_OF[each]}" for each in brackets.openers(brackets.unmatched(mended))[::-1]]
        if any(signs) and any(
            can_parse(mended + end)
            for end in ([], closers, *([*closers, f" {sign}"] for sign in line.language.endings))
        ):
            found.append(("".join(pieces), _NO_SIGN * (len(mended) - len(symbols))))
    return sorted(found, key=lambda each: -each[1])[: _VARIANTS + 1]
