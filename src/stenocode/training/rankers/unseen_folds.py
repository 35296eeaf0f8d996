"""Situations to fit the rankers on. In each, the counts have not seen the lines, just as they will not have in use."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from stenocode import progress
from stenocode.datasets.abbreviations import SetRule, choose
from stenocode.datasets.counting import at_most, base_knowledge, personal_knowledge, streams
from stenocode.datasets.documents import Document, as_checkout, grouped, hold_out, shuffle_key
from stenocode.engine.counts.symbols import file_symbols, is_word
from stenocode.engine.knowledge import OF_REPOSITORY, Knowledge
from stenocode.engine.retrieval.checkout import Checkout
from stenocode.languages import LANGUAGES
from stenocode.training.rankers import edits
from stenocode.training.rankers.edits import Edit

_FOLDS = 3
_PERSONAL_PROJECTS = 6  # Per fold and language.
_PERSONAL_SYMBOLS = 600_000
_NEW_FILE_SHARE = 0.35
_EDITED_SHARE = 0.55  # Of a repository's runs: in files whose old versions it has counted.


@dataclass(frozen=True)
class Scene:
    knowledge: Knowledge
    known: frozenset[str]  # The names that the repository's counts hold.
    unseen: list[Document]
    edited: Sequence[Edit] = ()
    seen: Sequence[Document] = ()

    @cached_property
    def checkout(self) -> Checkout:
        return as_checkout(self.seen)


@dataclass(frozen=True)
class Run:
    scene: Scene
    edit: Edit


def projects_of(documents: Sequence[Document]) -> list[list[Document]]:
    """Repositories. Where there are too few, each top folder or top file of theirs stands in for one."""
    repositories = grouped(documents, "repository")
    if len(repositories) >= _FOLDS:
        return list(repositories.values())
    folders: dict[tuple[str, str], list[Document]] = {}
    for document in documents:
        folders.setdefault((document.repository, document.path.split("/")[0]), []).append(document)
    return list(folders.values()) if len(folders) >= _FOLDS else [[document] for document in documents]


def _personal(base: Knowledge, seen: list[Document], unseen: list[Document], rule: SetRule) -> Scene:
    rng = random.Random(0)
    edited = [edits.of(document, rng) for document in at_most(seen, _PERSONAL_SYMBOLS)]
    old = [replace(each.document, text=each.old_text) for each in edited]
    old = [replace(each, symbols=file_symbols(each.text, base.language)) for each in old]
    knowledge = personal_knowledge(base, old, rule)
    return Scene(knowledge, frozenset(filter(is_word, knowledge.tables["repository"].vocabulary)), unseen, edited, old)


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
                bases.append(replace(base, abbreviations=choose(streams(rest), base.language, SetRule("paper"))))
            plain += [Scene(knowledge, frozenset(), project) for knowledge in bases for project in unseen]
            splits = sorted(filter(all, map(hold_out, unseen)), key=lambda sides: len(sides[1]) < 3)
            personal += [_personal(base, *sides, rule) for sides in splits[:_PERSONAL_PROJECTS]]
        # The rankers also serve languages of which the base has no code.
        alone = list(map(_without_corpus, personal))
        found += filter(None, ([*plain, *map(_without_corpus, plain)], personal, personal, alone, alone, alone))
    return found


def _without_corpus(scene: Scene) -> Scene:
    tables = {name: table for name, table in scene.knowledge.tables.items() if name in OF_REPOSITORY}
    return replace(scene, knowledge=replace(scene.knowledge, tables=tables))


def draw(scenes: list[list[Scene]], rng: random.Random) -> Run:
    """Larger files are edited more often."""
    scene = rng.choice(rng.choice(scenes))
    is_edited = scene.edited and rng.random() < _EDITED_SHARE
    files = [each.document for each in scene.edited] if is_edited else scene.unseen
    (at,) = rng.choices(range(len(files)), [(len(file.symbols) + 1) ** 0.5 for file in files])
    return Run(scene, scene.edited[at] if is_edited else edits.of(files[at], rng, rng.random() < _NEW_FILE_SHARE))
