"""Playing simulated typists through the decoders, to get what the mixers and the rankers are fitted on."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from stenocode.datasets import typists
from stenocode.datasets.cases import typed_prefix
from stenocode.datasets.code_lines import Row, code_rows
from stenocode.datasets.drawn_habits import DrawnHabit
from stenocode.engine.channel import FREE, LETTERS, SHORTHAND, UNDER_WAY, Mode
from stenocode.engine.counts import gaps
from stenocode.engine.counts.mixture import Evidence, line_evidence
from stenocode.engine.counts.symbols import END_OF_LINE, symbols
from stenocode.engine.counts.tables import EMPTY
from stenocode.engine.decoders import cascade, completion
from stenocode.engine.decoders.completion import Completion, in_code
from stenocode.engine.expansion.decoder import Expansion
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.knowledge import Scored
from stenocode.engine.model import Model
from stenocode.engine.ranking.features import Features
from stenocode.engine.reader import Cursor, Reader
from stenocode.engine.shortening import parts
from stenocode.engine.suggestion import next_unit, units
from stenocode.engine.suggestion.next_unit import NextUnit
from stenocode.engine.suggestion.setting import Setting
from stenocode.engine.suggestion.units import END, SPACES, Spot
from stenocode.languages.tokens import OPERATOR, SPACE, WORD, Token
from stenocode.training.rankers.unseen_folds import Run

_SURE_SHARE = 0.05  # Of the cases that the cascade settles, which the second ranker seldom sees.
_IN_FULL_SHARE = 0.18
# Of the lines, those that are typed in each mode.
_MODE_SHARES = {FREE: 1.0, UNDER_WAY: 0.35, SHORTHAND: 0.25, LETTERS: 0.3}
_TAKEN_SHARES = 0.15, 0.4  # Of free lines, whole and under way: those whose start was taken from a preview.
_SHORTHAND_SHARE = 0.25  # Of the completions.
_PARTLY_TYPED, _LOOSE = 0.8, 0.9  # Of the units: those that are also tried with some keys typed, and in shorthand.
_COMMENT_SHARE = 0.3
_LINES_OF_UNITS = 5  # Of a run. Each has a dozen.


@dataclass(frozen=True)
class Example:
    features: Features
    answer: int  # The right candidate, or their number when none is.

    @staticmethod
    def of(scored: Scored, truth: str) -> "Example":
        return Example(scored.features, [*scored.texts, truth].index(truth))


def _in_full(run: Run) -> Iterator[Cursor]:
    reader = Reader(run.scene.knowledge.language)
    return (reader.read(line.above, line.row.text, line.below) for line in run.edit.lines[::2])


def of_mixer(run: Run, model: Model, rng: random.Random) -> Iterator[Evidence]:
    for cursor in _in_full(run):
        line = [*symbols(cursor.line), END_OF_LINE]
        yield line_evidence(run.scene.knowledge.scopes(cursor), cursor.above, line, cursor.language)


def of_spacing(run: Run, model: Model, rng: random.Random) -> Iterator[Evidence]:
    for cursor in _in_full(run):
        hashes, widths = gaps.in_line(cursor.above, cursor.line, cursor.language)
        tables = [cursor.near_gaps, cursor.rest.gaps, run.scene.knowledge.tables.get("repository-gaps", EMPTY)]
        if len(widths):
            yield model.rankers.spacing.evidence(tables, hashes, cursor.language, widths)


def _typed(run: Run, tokens: list[Token], mode: Mode, names: set[str], habit: DrawnHabit, rng: random.Random) -> str:
    """As they might be typed in a mode: mostly by the book, but also loosely, in part or in full."""
    knowledge, known = run.scene.knowledge, run.scene.known
    if rng.random() < _IN_FULL_SHARE:
        return Row(0, tokens).text
    if mode is LETTERS:
        typist = typists.letters(
            {*knowledge.abbreviations, *(knowledge.language.keywords if rng.random() < 0.3 else ())}
        )
    elif rng.random() < (0.06 if mode.is_free else 0.55):
        typist = typists.standard_shorthand(knowledge.language, names, known)
    else:
        habit = habit if mode.is_free else replace(habit, slips=0, no_spaces=0, no_closers=0)
        habit = replace(habit, no_closers=0) if mode.goes_on else habit
        values = [at for at, (kind, _) in enumerate(tokens[:-1], 1) if kind == WORD and mode.is_free]
        taken = rng.choice(values) - 1 if values and rng.random() < _TAKEN_SHARES[mode.goes_on] else 0
        return Row(0, tokens[:taken]).text + habit.type_line(tokens[taken:], knowledge.language, names, known, rng)
    return typists.type_line(tokens, typists.sometimes(typist, 0.6 if rng.random() < 0.1 else 1, rng))


def _start_of(tokens: list[Token], rng: random.Random) -> list[Token]:
    """Up to a sign, or the space between two words."""
    stops = [
        at + 1
        for at, (kind, _) in enumerate(tokens[:-1])
        if kind == OPERATOR or (kind == SPACE and at and tokens[at - 1][0] == WORD == tokens[at + 1][0])
    ]
    return tokens[: rng.choice(stops)] if stops else []


def _expansions(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[Expansion, Mode, str, Cursor]]:
    """Each with its mode, the text that is meant, and the cursor after that."""
    knowledge, lines = run.scene.knowledge, run.edit.lines
    reader, names = Reader(knowledge.language), set[str]()
    read = 0
    for line in lines:
        names.update(text for kind, text in knowledge.language.lex(line.above[read:]) if kind == WORD)
        read, habit, below = line.row.offset, DrawnHabit.draw(rng), line.below
        for mode in [mode for mode, share in _MODE_SHARES.items() if rng.random() < share]:
            if tokens := _start_of(line.row.tokens, rng) if mode.goes_on else line.row.tokens:
                cursor = reader.read(line.above, _typed(run, tokens, mode, names, habit, rng), below)
                if (expansion := Expansion(cursor, knowledge, model.rankers, mode)).ambiguous:
                    yield expansion, mode, Row(0, tokens).text, replace(cursor, line=tokens)


def of_words(run: Run, model: Model, rng: random.Random) -> Iterator[Example]:
    for expansion, mode, _, cursor in _expansions(run, model, rng):
        meant = TypedLine(cursor, [], mode)
        if len(meant.words) == len(typed := expansion.line.words):
            truths = {at: meant.symbols[other] for at, other in zip(typed, meant.words, strict=True)}
            expansion.beam.search()
            for slot in expansion.beam.slots:
                yield Example.of(Scored(slot.words, slot.features), truths[slot.position])


def _lines(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[cascade.Decoder, float, str]]:
    return ((expansion, mode.sure, text) for expansion, mode, text, _ in _expansions(run, model, rng))


def _short(word: str, rng: random.Random) -> str:
    """The first keys of some typist's shorthand."""
    return (replace(DrawnHabit.draw(rng), slips=0).shortened(word, rng) if parts(word) else word)[
        : rng.choice((1, 1, 2, 2, 3, 3, 4, 9))
    ]


def _completions(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[cascade.Decoder, float, str]]:
    knowledge = run.scene.knowledge
    reader = Reader(knowledge.language)
    for line in run.edit.lines:
        tokens = line.row.tokens
        places = [at for at, (kind, text) in enumerate(tokens) if kind == WORD and len(text) > 1]
        if places and rng.random() < len(places) / 4:
            word = tokens[at := rng.choice(places)][1]
            typed = _short(word, rng)[: len(word) - 1] if rng.random() < _SHORTHAND_SHARE else typed_prefix(word, rng)
            cursor = reader.read(line.above, Row(0, tokens[:at]).text + typed, f"\n{line.below}")
            if in_code(cursor):
                yield Completion(cursor, knowledge, model.rankers.mixer), completion.SURE, word


def _places(run: Run, rng: random.Random) -> Iterator[tuple[str, str, str]]:
    """The text above, a line and the text below. Some lines are comments, or inside a long string."""
    for line in run.edit.lines[rng.randrange(3) :][:_LINES_OF_UNITS]:
        earlier, _, text = line.above[:-1].rpartition("\n")
        if text.strip() and not code_rows(f"{text}\n", run.scene.knowledge.language) and rng.random() < _COMMENT_SHARE:
            yield f"{earlier}\n", text.rstrip()[:100], f"\n{line.below}"
        yield line.above, line.row.text.rstrip()[:100], f"\n{line.below}"


def _units(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[cascade.Decoder, float, str]]:
    knowledge, language = run.scene.knowledge, run.scene.knowledge.language
    reader, model = Reader(language), replace(model, checkout=run.scene.checkout if rng.random() < 0.85 else None)
    for above, text, below in _places(run, rng):
        indent = text[: len(text) - len(text.lstrip(SPACES))]
        setting = Setting(reader.read(above, indent, below), knowledge, model, run.edit.document.path)
        for found in units.pattern(language).finditer(text + END * (len(text) < 100)):
            unit, token, stem = found[0], found[1], text[: found.start()]
            spots, spaces = [Spot(setting.cursor, stem, indent * (not stem))], unit.removesuffix(token)
            if token != END and rng.random() < _PARTLY_TYPED:
                typed = spaces + token[: min(rng.choice((0, 1, 1, 1, 2, 2, 3, 4, 6, 99)), len(token))]
                spots += [Spot(setting.cursor, stem, typed)] * (units.split(stem + typed, language) == (stem, typed))
            if language.word.fullmatch(token) and rng.random() < _LOOSE:
                is_apart = not stem or units.letter(language).match(stem[-1]) or rng.random() < 0.4
                loose = Spot(setting.cursor, stem, spaces * bool(is_apart) + _short(token, rng), is_loose=True)
                spots += [loose] * loose.can_be_loose
            for spot in dict.fromkeys((each.typed, each.is_loose) for each in spots):
                if stem or spot[0].strip() or not units.opens_comment(token, language):
                    yield NextUnit(setting, Spot(setting.cursor, stem, *spot)), next_unit.SURE, unit


_TASKS = {"line": _lines, "complete": _completions, "unit": _units}


def of_drafts(task: str, run: Run, model: Model, rng: random.Random) -> Iterator[Example]:
    for decoder, _, truth in _TASKS[task](run, model, rng):
        if (draft := decoder.draft()).texts:
            yield Example.of(draft, truth)


def of_backbone(task: str, run: Run, model: Model, rng: random.Random) -> Iterator[Example]:
    drafter = model.rankers.named[f"{task}-draft"]
    for decoder, sure, truth in _TASKS[task](run, model, rng):
        refined = cascade.run(decoder, drafter, model.backbone, sure, lambda: rng.random() < _SURE_SHARE).refined
        if refined and refined.texts:
            yield Example.of(refined, truth)
