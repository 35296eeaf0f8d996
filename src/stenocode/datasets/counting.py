"""From lexed files to a language's counts and abbreviation set."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from stenocode.datasets.abbreviations import SetRule, choose
from stenocode.datasets.documents import Document, shuffle_key
from stenocode.engine.counts import gaps
from stenocode.engine.counts.symbols import shaper
from stenocode.engine.counts.tables import Table, count_files, from_keys
from stenocode.engine.knowledge import OF_REPOSITORY, Knowledge
from stenocode.languages import LANGUAGES, Language

# Entries cost 12 bytes each. These limits keep an editor's memory bounded, whatever the size of the code.
_CORPUS_ENTRIES = 2_500_000
_REPOSITORY_ENTRIES = 2_500_000
_SHAPE_ENTRIES = 200_000
_SHAPE_SYMBOLS = 1_500_000  # Syntax is learned long before this.
_GAP_SYMBOLS = 150_000  # And spacing before this.
_OWN_SET_SYMBOLS = 3_000  # With less code than this, a repository keeps the base's abbreviations.
Projects = Sequence[Sequence[Document]]


def at_most(documents: Sequence[Document], symbols: int) -> list[Document]:
    """A stable random choice of files, up to a size."""
    shuffled = sorted(documents, key=lambda document: shuffle_key("size", document.path))
    starts = accumulate((len(document.symbols) for document in shuffled), initial=0)
    return [document for document, start in zip(shuffled, starts, strict=False) if start < symbols]


def streams(projects: Projects) -> list[list[list[str]]]:
    return [[document.symbols for document in project] for project in projects]


def _tables(name: str, projects: Projects, language: Language, limit: int) -> dict[str, Table]:
    shape = shaper(language)
    sampled = [document for project in projects for document in at_most(project, _SHAPE_SYMBOLS // len(projects))]
    shapes = [list(map(shape, document.symbols)) for document in sampled]
    return {
        name: count_files(streams(projects), language, limit),
        f"{name}-shapes": count_files([shapes], language, _SHAPE_ENTRIES),
    }


def _gaps(documents: Sequence[Document]) -> Table:
    """A dialect's files need its own lexer."""
    return from_keys(gaps.WIDTHS, [gaps.keys(each.text, LANGUAGES[each.language]).ravel() for each in documents])


def base_knowledge(projects: Projects, language: Language, rule: SetRule, familiar: Sequence[str] = ()) -> Knowledge:
    if not projects:
        return Knowledge.without_counts(language)
    words = choose(streams(projects), language, rule, familiar)
    return Knowledge(language, words, _tables("corpus", projects, language, _CORPUS_ENTRIES))


def first_counts(documents: Sequence[Document], language: Language) -> Table:
    """The table of a repository that matters most."""
    return count_files(streams([documents]), language, _REPOSITORY_ENTRIES)


def personal_knowledge(
    base: Knowledge, documents: Sequence[Document], rule: SetRule, familiar: Sequence[str] = ()
) -> Knowledge:
    """`documents` are a repository's files in the language, and `familiar` the set of its last model."""
    if not documents:
        return base
    known = familiar or base.abbreviations
    enough = sum(len(document.symbols) for document in documents) >= _OWN_SET_SYMBOLS or "corpus" not in base.tables
    words = choose(streams([documents]), base.language, rule, known) if enough else []
    tables = base.tables | _tables("repository", [documents], base.language, _REPOSITORY_ENTRIES)
    tables["repository-gaps"] = _gaps(at_most(documents, _GAP_SYMBOLS))
    return Knowledge(base.language, words or list(known[: rule.most]), tables)


def own_part(knowledge: Knowledge) -> Knowledge:
    """Without what the base has."""
    return replace(knowledge, tables={name: each for name, each in knowledge.tables.items() if name in OF_REPOSITORY})
