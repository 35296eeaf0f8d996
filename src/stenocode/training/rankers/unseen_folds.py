"""Situations to fit the rankers on. In each, the counts have not seen the file, just as they will not have in use."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stenocode import progress
from stenocode.datasets.abbreviations import SetRule, choose
from stenocode.datasets.code_lines import Row, code_rows
from stenocode.datasets.counting import at_most, base_knowledge, personal_knowledge, streams
from stenocode.datasets.documents import Document, grouped, hold_out, shuffle_key
from stenocode.engine.counts.symbols import is_word
from stenocode.engine.knowledge import Knowledge
from stenocode.languages import LANGUAGES

_FOLDS = 3
_PERSONAL_PROJECTS = 3  # Per fold and language.
_PERSONAL_SYMBOLS = 600_000
_RUN_ROWS = 20
_WITH_BELOW = 0.25
_LONGEST_ROW_CHARS = 200


@dataclass(frozen=True)
class Scene:
    knowledge: Knowledge
    known: frozenset[str]  # The names that the repository's counts hold.
    documents: list[Document]


@dataclass(frozen=True)
class Run:
    """Neighbouring lines of one file, which share the backbone's cache."""

    scene: Scene
    text: str
    rows: list[Row]
    names_above: set[str]
    sees_below: bool

    def around(self, row: Row) -> tuple[str, str]:
        return self.text[: row.offset], self.text[row.offset + len(row.text) + 1 :] if self.sees_below else ""


def projects_of(documents: Sequence[Document]) -> list[list[Document]]:
    """Repositories. Where there are too few, each top folder or top file of theirs stands in for one."""
    repositories = grouped(documents, "repository")
    if len(repositories) >= _FOLDS:
        return list(repositories.values())
    folders: dict[tuple[str, str], list[Document]] = {}
    for document in documents:
        folders.setdefault((document.repository, document.path.split("/")[0]), []).append(document)
    return list(folders.values()) if len(folders) >= _FOLDS else [[document] for document in documents]


def make_scenes(documents: Sequence[Document], rule: SetRule) -> list[list[Scene]]:
    """Scenes in lists that are drawn from equally often: per language, those of a base model and of personal ones."""
    found: list[list[Scene]] = []
    for name, files in progress.track(grouped(documents, "language").items(), "Counting folds for the rankers"):
        projects = sorted(projects_of(files), key=lambda project: shuffle_key(project[0].repository, project[0].path))
        plain, personal = [], []
        for fold in range(min(_FOLDS, len(projects))):
            rest = [project for index, project in enumerate(projects) if index % _FOLDS != fold]
            base, unseen = base_knowledge(rest, LANGUAGES[name], rule), projects[fold::_FOLDS]
            bases = [base]
            if rest:  # The rankers serve any set, the paper's among them.
                bases.append(
                    Knowledge(base.language, choose(streams(rest), base.language, SetRule("paper")), base.tables)
                )
            plain += [Scene(knowledge, frozenset(), project) for knowledge in bases for project in unseen]
            splits = [sides for sides in map(hold_out, unseen) if all(sides)]
            for seen, held_out in sorted(splits, key=lambda sides: len(sides[1]) < 3)[:_PERSONAL_PROJECTS]:
                knowledge = personal_knowledge(base, at_most(seen, _PERSONAL_SYMBOLS), rule)
                known = frozenset(filter(is_word, knowledge.tables["repository"].vocabulary))
                personal.append(Scene(knowledge, known, held_out))
        found += [scenes for scenes in (plain, personal, personal) if scenes]
    if len(grouped(documents, "language")) < len(LANGUAGES):  # The rankers also serve languages that have no corpus.
        found += [list(map(_without_corpus, scenes)) for scenes in found]
    return found


def _without_corpus(scene: Scene) -> Scene:
    tables = {name: table for name, table in scene.knowledge.tables.items() if name.startswith("repository")}
    return replace(scene, knowledge=replace(scene.knowledge, tables=tables))


def runs(scenes: list[list[Scene]], rng: random.Random, count: int) -> Iterator[Run]:
    for _ in range(count):
        scene = rng.choice(rng.choice(scenes))
        document = rng.choice(scene.documents)
        rows = code_rows(document.text, scene.knowledge.language)
        start = max(rng.randrange(-_RUN_ROWS // 2, len(rows) + 1), 0)
        names = {word for row in rows[:start] for word in row.words}
        chosen = [row for row in rows[start : start + _RUN_ROWS] if len(row.text) <= _LONGEST_ROW_CHARS]
        yield Run(scene, document.text, chosen, names, rng.random() < _WITH_BELOW)
