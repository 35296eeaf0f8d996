"""What a bundle has learned about one language, and what the decoders have in common."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from stenocode import storage
from stenocode.engine.arrays import Floats
from stenocode.engine.counts.mixture import gather, identify
from stenocode.engine.counts.symbols import VIEW_NAMES, VIEWS, Codes, Indices, contexts, encode, shaper
from stenocode.engine.counts.tables import EMPTY, Table
from stenocode.engine.ranking.features import Columns, Features
from stenocode.engine.reader import Cursor
from stenocode.engine.user_habits import NONE, Habits
from stenocode.languages import LANGUAGES, Language

OF_REPOSITORY = ("repository", "repository-shapes", "repository-gaps")
TABLES = ("corpus", "corpus-shapes", *OF_REPOSITORY)
_PLAIN_VIEWS = 5  # The views that are ever longer runs of the latest symbols.
_UNHEARD_OF = tuple(f"unheard_of:{view}" for view in VIEW_NAMES[1:])


@dataclass(frozen=True)
class Scored:
    texts: list[str]
    features: Features  # A row for each text, with a rough score first.


NOTHING = Scored([], Features.of(0, {}))


@dataclass(frozen=True)
class Knowledge:
    language: Language
    abbreviations: list[str]
    tables: dict[str, Table]  # Named as in TABLES. Those of shapes know the syntax, but no names.
    habits: Habits = NONE  # The user's, and no part of a bundle.

    def save(self, folder: Path) -> None:
        storage.write_json(folder / "abbreviations.json", self.abbreviations)
        for name, table in self.tables.items():
            table.save(folder / name)

    @staticmethod
    def load(folder: Path, language: Language) -> "Knowledge":
        if not folder.exists():  # The bundle is older than our support of the language.
            return Knowledge.without_counts(language)
        tables = {name: Table.load(folder / name) for name in TABLES if (folder / name).exists()}
        return Knowledge(language, storage.read_json(folder / "abbreviations.json"), tables)

    @staticmethod
    def without_counts(language: Language) -> "Knowledge":
        """Its keywords are the set, and the backbone and the open file do the rest."""
        return Knowledge(language, sorted(language.keywords), {})

    @cached_property
    def by_letter(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in self.abbreviations:
            found.setdefault(word[0], []).append(word)
        return found

    def scopes(self, cursor: Cursor) -> list[Table]:
        return [cursor.near, cursor.file, *(self.tables.get(name, EMPTY) for name in ("repository", "corpus"))]

    def shape_codes(self, sequence: list[str]) -> Codes:
        return encode(list(map(shaper(self.language), sequence)), self.language)

    def syntax(self, above: list[str], lines: list[list[str]], where: Indices) -> Columns:
        """Features of how usual each line's shapes are. `where` has the sources of its last positions."""
        surprise, unheard_of = self.syntax_steps(above, lines, where)
        return {
            "syntax": surprise.sum(axis=1),
            "syntax_worst": surprise.min(axis=1),
            _UNHEARD_OF: unheard_of.sum(axis=1),
        }

    def syntax_steps(self, above: list[str], lines: list[list[str]], where: Indices) -> tuple[Floats, Floats]:
        """[line, position]: each shape's log probability, and by view how often its context was seen without it."""
        tables = [self.tables.get(name, EMPTY) for name in ("repository-shapes", "corpus-shapes")]
        shape, judged = shaper(self.language), len(where)
        rows = np.array([self.shape_codes(line) for line in lines])
        codes = np.hstack([np.broadcast_to(self.shape_codes(above), (len(lines), len(above))), rows])
        targets = [shape(symbol) for line in lines for symbol in line[-judged:]]
        distinct, inverse = np.unique(np.array(targets, object), return_inverse=True)
        ids = identify(tables, distinct.tolist())[:, inverse, None]
        evidence = gather(tables, contexts(codes, where).reshape(-1, len(VIEWS)), ids)
        counts = evidence.counts.reshape(len(lines), judged, 2, -1).sum(axis=2)
        totals = evidence.sizes[..., 0].reshape(len(lines), judged, 2, -1).sum(axis=2)
        probability = np.full(counts.shape[:2], 1e-3, np.float32)
        for view in range(_PLAIN_VIEWS):
            probability = (counts[..., view] + 3 * probability) / (totals[..., view] + 3)
        return np.log(probability), (counts[..., 1:] == 0) * np.log1p(totals[..., 1:])


def with_dialects(counted: Iterable[Knowledge]) -> dict[str, Knowledge]:
    """By language. A dialect has the tables and the set of the language that it is counted as."""
    own = {each.language.name: each for each in counted}
    shared = {name: each for name, each in LANGUAGES.items() if each.dialect_of in own}
    return own | {name: replace(own[each.counted_as], language=each) for name, each in shared.items()}
