"""Playing simulated typists through the decoders, to get what the mixers and the rankers are fitted on."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from stenocode.datasets import typists
from stenocode.datasets.added_lines import AddedLine
from stenocode.datasets.cases import suggestion_place, typed_prefix
from stenocode.datasets.code_lines import Row
from stenocode.datasets.drawn_habits import DrawnHabit
from stenocode.engine.channel import FREE, LETTERS, SHORTHAND, Mode
from stenocode.engine.counts import gaps
from stenocode.engine.counts.mixture import Evidence, line_evidence
from stenocode.engine.counts.symbols import END_OF_LINE, symbols
from stenocode.engine.counts.tables import EMPTY
from stenocode.engine.decoders import cascade, completion
from stenocode.engine.decoders.completion import Completion, in_code
from stenocode.engine.engine import Engine
from stenocode.engine.expansion.decoder import Expansion
from stenocode.engine.expansion.typed_line import TypedLine
from stenocode.engine.knowledge import Scored
from stenocode.engine.model import Model
from stenocode.engine.ranking.features import Features
from stenocode.engine.reader import Cursor, Reader
from stenocode.evaluation.metrics import continues
from stenocode.languages.tokens import WORD
from stenocode.training.rankers.unseen_folds import Run

_SURE_SHARE = 0.05  # Of the cases that the cascade settles, which the second ranker seldom sees.
_IN_FULL_SHARE = 0.18
_MODE_SHARES = {FREE: 1.0, SHORTHAND: 0.3, LETTERS: 0.35}  # Of the lines, those that are typed in each mode.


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


def _typed(run: Run, line: AddedLine, mode: Mode, names: set[str], habit: DrawnHabit, rng: random.Random) -> str:
    """The line as it might be typed in a mode: mostly by the book, but also loosely, in part or in full."""
    knowledge, known, tokens = run.scene.knowledge, run.scene.known, line.row.tokens
    if rng.random() < _IN_FULL_SHARE:
        return line.row.text
    if mode is LETTERS:
        typist = typists.letters(
            {*knowledge.abbreviations, *(knowledge.language.keywords if rng.random() < 0.3 else ())}
        )
    elif rng.random() < (0.06 if mode is FREE else 0.55):
        typist = typists.standard_shorthand(knowledge.language, names, known)
    else:
        narrow = replace(habit, slips=0, in_fields=0, no_spaces=0, no_closers=0)
        return (habit if mode is FREE else narrow).type_line(tokens, knowledge.language, names, known, rng)
    return typists.type_line(tokens, typists.sometimes(typist, 0.6 if rng.random() < 0.1 else 1, rng))


def _expansions(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[Expansion, Mode, AddedLine, Reader]]:
    knowledge, lines = run.scene.knowledge, run.edit.lines
    reader, names = Reader(knowledge.language), set[str]()
    read = 0
    for line in lines:
        names.update(text for kind, text in knowledge.language.lex(line.above[read:]) if kind == WORD)
        read, habit, below = line.row.offset, DrawnHabit.draw(rng), line.below
        for mode in [mode for mode, share in _MODE_SHARES.items() if rng.random() < share]:
            cursor = reader.read(line.above, _typed(run, line, mode, names, habit, rng), below)
            if (expansion := Expansion(cursor, knowledge, model.rankers, mode)).ambiguous:
                yield expansion, mode, line, reader


def of_words(run: Run, model: Model, rng: random.Random) -> Iterator[Example]:
    for expansion, mode, line, reader in _expansions(run, model, rng):
        meant = TypedLine(reader.read(line.above, line.row.text, ""), [], mode)
        if len(meant.words) == len(typed := expansion.line.words):
            truths = {at: meant.symbols[other] for at, other in zip(typed, meant.words, strict=True)}
            expansion.beam.search()
            for slot in expansion.beam.slots:
                yield Example.of(Scored(slot.words, slot.features), truths[slot.position])


def _lines(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[cascade.Decoder, float, str]]:
    return ((expansion, mode.sure, line.row.text) for expansion, mode, line, _ in _expansions(run, model, rng))


def _completions(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[cascade.Decoder, float, str]]:
    knowledge = run.scene.knowledge
    reader = Reader(knowledge.language)
    for line in run.edit.lines:
        tokens = line.row.tokens
        places = [at for at, (kind, text) in enumerate(tokens) if kind == WORD and len(text) > 1]
        if places and rng.random() < len(places) / 4:
            word = tokens[at := rng.choice(places)][1]
            cursor = reader.read(line.above, Row(0, tokens[:at]).text + typed_prefix(word, rng), f"\n{line.below}")
            if in_code(cursor):
                yield Completion(cursor, knowledge, model.rankers.mixer), completion.SURE, word


_TASKS = {"line": _lines, "complete": _completions}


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


def of_suggestions(run: Run, model: Model, rng: random.Random) -> Iterator[Example]:
    language = run.scene.knowledge.language.name
    engine = Engine(replace(model, knowledge={language: run.scene.knowledge}))
    for line in run.edit.lines[::2]:
        place, text = suggestion_place(line.row, rng), line.row.text
        cuts = engine.suggestions(line.above + text[:place], language, f"\n{line.below}")
        for index, cut in enumerate(cuts.texts):
            yield Example(cuts.features.rows([index]), int(not continues(cut, text[place:])))
