"""A repository's last commits: its code as it was before them, and the files that each one changed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from stenocode import storage
from stenocode.corpus import build, listing, repositories, shards
from stenocode.corpus.listing import Entry
from stenocode.corpus.snapshot import Snapshot
from stenocode.errors import StenoError
from stenocode.repos import credentials, git, git_folders, identity, sources
from stenocode.repos.ignore import Drop
from stenocode.repos.sources import Crawl, Source

MOST_COMMITS = 2_000
_MOST_FILES = 300  # A commit that changes more has imported or restyled them, and nobody typed that.

Files = dict[tuple[str, str], str]
"""Cleaned code, by path and language."""


@dataclass(frozen=True)
class Commit:
    id: str
    old: Files  # Of the files that it changed, added or deleted.
    new: Files


@dataclass(frozen=True)
class History:
    repository: str  # Its id.
    before: Snapshot | None  # None if there was no code yet.
    count: int
    commits: Iterator[Commit]


def _cleaned(objects: git.Objects, entries: Iterable[Entry]) -> Files:
    return {
        (listing.printable(entry.path), language): code
        for entry in sorted(entries)
        for language, code in shards.clean(entry.path, objects.read(entry.version), frozenset(entry.lifted))
        if language and isinstance(code, str)
    }


def _commits(directory: Path, ids: Sequence[str]) -> Iterator[Commit]:
    with git.objects(directory, ids[0]) as objects:
        trees = (set(listing.of_commit(objects, id, Drop("missing")).entries) for id in ids)
        for id, (old, new) in zip(ids[1:], pairwise(trees), strict=True):
            if max(len(old - new), len(new - old)) <= _MOST_FILES:
                yield Commit(id, _cleaned(objects, old - new), _cleaned(objects, new - old))


def _locate(source: Source, work: Path, depth: int) -> tuple[Path, str | None]:
    """A git directory that has the commits, and the newest of them."""
    if source.is_remote:
        login = credentials.login_for(source.address, identity.github_api())
        if (head := git.remote_head(source.address, login)) is None:
            return work, None
        git.clone_recent(source.address, login, head[1], work / "clone", depth)
        return work / "clone", git.head(work / "clone")
    if (shared := identity.places(source.address)[0].directory) is None:
        problem = "is not a git repository" if Path(source.address).exists() else "does not exist"
        raise StenoError(f"{source.name} {problem}; --commits needs one with history.")
    checkout = identity.checkout_of(Path(source.address))
    own = (
        None if git_folders.is_git_directory(Path(source.address)) else checkout and git_folders.git_directory(checkout)
    )
    return shared, git.head(own or shared)  # A worktree has a HEAD of its own.


@contextmanager
def opened(name: str, count: int) -> Iterator[History]:
    """The last `count` commits, or all but the first if there are fewer. Nothing of them is stored."""
    found, skipped = build.find([sources.named(credentials.hide(name))], Crawl())
    if skipped:
        raise StenoError(skipped[0].message)
    [source] = found
    with storage.scratch("steno-history") as work:
        try:
            directory, head = _locate(source, work, count + 1)
            if len(ids := git.last_commits(directory, head, count + 1) if head else []) < 2:
                raise StenoError(f"{source.name} has fewer than two commits; if it is a shallow clone, deepen it.")
            before = build.apart(replace(source, address=str(directory), commit=ids[0]), work / "corpus")
            yield History(identity.repository_id(source.address), before, len(ids) - 1, _commits(directory, ids))
        except git.GitError as error:
            raise StenoError(repositories.unreadable(source, error).message) from error
