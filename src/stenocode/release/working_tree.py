"""Counting a working tree into its local layer, for an editor: `python -m stenocode.release.working_tree FOLDER`.

The files that have changed are added first, which is quick. A count of all files follows, and forgets what is gone.
"""

import hashlib
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from stenocode import processes, storage
from stenocode.bundles import local_layer, local_models, naming
from stenocode.corpus import working_files
from stenocode.corpus.listing import Entry
from stenocode.datasets import counting, documents
from stenocode.datasets.abbreviations import SetRule
from stenocode.engine import layer
from stenocode.engine.counts.tables import union
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.model import load_knowledge
from stenocode.errors import StenoError
from stenocode.languages import COUNTED

_MOST_BYTES, _FIRST_BYTES = 60_000_000, 5_000_000
Counts = dict[str, Knowledge]


def _stamp(entry: Entry) -> str:
    return hashlib.blake2b(ascii(entry).encode(), digest_size=8).hexdigest()


def _within(entries: Iterable[Entry], room: int) -> list[Entry]:
    return [entry for entry in entries if (room := room - entry.size) >= 0]


def _read(tree: Path, entries: Iterable[Entry]) -> dict[Entry, list[documents.Document]]:
    return {
        entry: [
            documents.lexed("", entry.path, language.name, code) for language, code in working_files.code(tree, entry)
        ]
        for entry in entries
    }


def _by_language(read: Mapping[Entry, list[documents.Document]]) -> dict[str, list[documents.Document]]:
    """A copy of a file counts once."""
    distinct = {each.text: each for entry in sorted(read) for each in read[entry]}
    return documents.grouped(distinct.values(), "counted_as")


def _stored(tree: Path) -> tuple[Counts, set[str], bool]:
    """The layer's counts, the stamps of its files, and whether it has all of those and no others."""
    with suppress(OSError, StenoError, ValueError, LookupError):  # A damaged layer is counted again.
        if folder := local_models.current(local_layer.name_for(tree)):
            about, found = storage.read_json(local_models.verified(folder) / layer.FILE), load_knowledge(folder)
            return {name: found[name] for name in about["languages"]}, set(about["files"]), about["is_exact"]
    return {}, set(), False


def _publish(tree: Path, counts: Counts, stamps: set[str], is_exact: bool) -> None:
    with storage.scratch(f"{naming.after(str(tree))}.layer") as folder:
        layer.save(folder, counts, "working tree", files=sorted(stamps), is_exact=is_exact)
        local_layer.publish(tree, folder)


def _added(known: Knowledge, files: list[documents.Document]) -> Knowledge:
    """Of a layer's language, or of a base's, whose tables stay out."""
    tables = counting.own_part(known).tables
    new = counting.first_counts(files, known.language)
    new = union(tables["repository"], new) if "repository" in tables else new
    return Knowledge(known.language, known.abbreviations, tables | {"repository": new})


def learn(tree: Path, tell: Callable[[str], None]) -> None:
    """`tell` gets a message before each step. The layer may have changed by then."""
    *_, listed = [], *working_files.entries(tree)
    entries = _within(working_files.smallest_first(listed), _MOST_BYTES)
    (old, known, is_exact), stamps = _stored(tree), set(map(_stamp, entries))
    if stamps == known and (is_exact or not stamps):
        return
    tell(f"Reading {tree.name}")
    under = local_models.current(local_models.name_for(tree, borrowing=True))
    under = under or local_models.current(naming.BASE) or local_models.current(naming.STARTER)
    base = load_knowledge(under) if under else {name: Knowledge.without_counts(each) for name, each in COUNTED.items()}
    read = _read(tree, _within((entry for entry in entries if _stamp(entry) not in known), _FIRST_BYTES))
    if changed := _by_language(read):
        first = {name: _added((base | old)[name], files) for name, files in changed.items()}
        _publish(tree, old | first, known | set(map(_stamp, read)), is_exact=False)
        tell(f"Counting {tree.name}")
    read |= _read(tree, (entry for entry in entries if entry not in read))
    counts = {
        name: counting.own_part(
            counting.personal_knowledge(base[name], files, SetRule(), old[name].abbreviations if name in old else ())
        )
        for name, files in _by_language(read).items()
    }
    _publish(tree, counts, stamps, is_exact=True)


def _main(tell: Callable[[str], None]) -> None:
    with storage.locked(f"run-layer-{naming.after(sys.argv[1])}"):
        learn(Path(sys.argv[1]), tell)


if __name__ == "__main__":
    processes.run_chore(_main)
