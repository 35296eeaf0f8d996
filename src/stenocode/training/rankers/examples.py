"""Playing simulated typists through the decoders, to get what the mixer and the rankers are fitted on."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from stenocode.datasets import typists
from stenocode.datasets.cases import suggestion_place, typed_prefix
from stenocode.datasets.code_lines import Row
from stenocode.engine.counts.mixture import Evidence, line_evidence
from stenocode.engine.counts.symbols import END_OF_LINE, symbols
from stenocode.engine.decoders import cascade
from stenocode.engine.decoders.cascade import SURE
from stenocode.engine.decoders.completion import Completion, in_code
from stenocode.engine.decoders.expansion import Expansion
from stenocode.engine.decoders.slots import Mode
from stenocode.engine.engine import Engine
from stenocode.engine.knowledge import Scored
from stenocode.engine.model import Model
from stenocode.engine.ranking.features import Features
from stenocode.engine.reader import Reader
from stenocode.evaluation.metrics import continues
from stenocode.languages.tokens import WORD
from stenocode.training.rankers.unseen_folds import Run

_SURE_SHARE = 0.05  # Of the cases that the cascade settles, which the second ranker seldom sees.


@dataclass(frozen=True)
class Example:
    features: Features
    answer: int  # The right candidate, or their number when none is.

    @staticmethod
    def of(scored: Scored, truth: str) -> "Example":
        return Example(scored.features, [*scored.texts, truth].index(truth))


def mixer_examples(run: Run) -> Iterator[Evidence]:
    reader = Reader(run.scene.knowledge.language)
    for row in run.rows[::2]:
        above, below = run.around(row)
        cursor = reader.read(above, row.text, below)
        line = [*symbols(cursor.line), END_OF_LINE]
        yield line_evidence(run.scene.knowledge.scopes(cursor), cursor.above, line, cursor.language)


def _typed_lines(run: Run, row: Row, rng: random.Random) -> Iterator[tuple[Mode, str]]:
    """The line as it might be typed in each mode: mostly by the book, but also loosely, in part or in full."""
    letters = typists.letters(run.scene.knowledge.abbreviations)
    standard = typists.standard_shorthand(run.scene.knowledge.language, run.names_above, run.scene.known)
    ways: dict[Mode, dict[typists.Typist, int]] = {
        "letters": {letters: 76, typists.sometimes(letters, 0.6, rng): 6, typists.in_full: 18},
        "shorthand": {
            standard: 46,
            typists.loose_shorthand(standard, rng): 13,
            typists.longer_shorthand(standard): 17,
            typists.sometimes(standard, 0.6, rng): 4,
            letters: 3,
            typists.in_full: 17,
        },
    }
    for mode, shares in ways.items():
        yield mode, typists.type_line(row.tokens, rng.choices(list(shares), list(shares.values()))[0])


def _decoders(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[str, float, cascade.Decoder, str]]:
    knowledge = run.scene.knowledge
    reader = Reader(knowledge.language)
    for row in run.rows:
        above, below = run.around(row)
        for mode, typed in _typed_lines(run, row, rng):
            expansion = Expansion(reader.read(above, typed, below), knowledge, model.mixer, mode)
            if expansion.ambiguous:
                yield "expand", SURE[mode], expansion, row.text
        places = [at for at, (kind, text) in enumerate(row.tokens) if kind == WORD and len(text) > 1]
        if places and rng.random() < len(places) / 4:
            at = rng.choice(places)
            word = row.tokens[at][1]
            cursor = reader.read(above, Row(0, row.tokens[:at]).text + typed_prefix(word, rng), below)
            if in_code(cursor):
                yield "complete", SURE["complete"], Completion(cursor, knowledge, model.mixer), word
        run.names_above.update(row.words)


def draft_examples(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[str, Example]]:
    for task, _, decoder, truth in _decoders(run, model, rng):
        if (draft := decoder.draft()).texts:
            yield f"{task}-draft", Example.of(draft, truth)


def backbone_examples(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[str, Example]]:
    for task, sure, decoder, truth in _decoders(run, model, rng):
        drafter = model.rankers[f"{task}-draft"]
        refined = cascade.run(decoder, drafter, model.backbone, sure, lambda: rng.random() < _SURE_SHARE).refined
        if refined and refined.texts:
            yield task, Example.of(refined, truth)


def suggestion_examples(run: Run, model: Model, rng: random.Random) -> Iterator[tuple[str, Example]]:
    language = run.scene.knowledge.language.name
    engine = Engine(replace(model, knowledge={language: run.scene.knowledge}))
    for row in run.rows[::2]:
        above, below = run.around(row)
        place = suggestion_place(row, rng)
        cuts = engine.suggestions(above + row.text[:place], language, "\n" + below)
        for index, text in enumerate(cuts.texts):
            yield "suggest", Example(cuts.features.rows([index]), int(not continues(text, row.text[place:])))
