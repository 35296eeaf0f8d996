"""A repository's last commits: its code as it was before them, and the files that each one changed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from stenocode import storage
from stenocode.corpus import build, cleaning, listing, repositories, store
from stenocode.corpus.listing import Entry, Listing
from stenocode.corpus.snapshot import Snapshot
from stenocode.errors import StenoError
from stenocode.repos import credentials, git, git_folders, identity, sources
from stenocode.repos.ignore import Drop
from stenocode.repos.sources import Crawl, Source

MOST_COMMITS = 2_000
_FETCHED_COMMITS = 500  # From a remote, in search of one.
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
    after: Snapshot | None  # Only for telling whether a model has learned from the commits.
    folder: str  # The part of the repository that was asked for, with its last "/". Empty for all of it.
    count: int
    commits: Iterator[Commit]


def _cleaned(objects: git.Objects, entries: Iterable[Entry]) -> tuple[Files, set[str]]:
    """With the paths of the files that hold something else than code to learn from."""
    files, dropped = Files(), set()
    for entry in sorted(entries):
        path = listing.printable(entry.path)
        for language, code in cleaning.clean(entry.path, objects.read(entry.version), frozenset(entry.lifted)):
            if language and isinstance(code, str):
                files[path, language] = code
            elif isinstance(code, Drop) and code.reason != "empty":
                dropped.add(path)
    return files, dropped


def _listed(objects: git.Objects, id: str, name: str) -> Listing:
    found = listing.of_commit(objects, id, Drop("missing"))
    if any(reason == "missing" for _, reason, _, _ in found.dropped):
        raise StenoError(f"{name} lacks files of commit {id[:12]}; if it is a partial clone, give its URL instead.")
    return found


def _commits(directory: Path, ids: Sequence[str], name: str) -> Iterator[Commit]:
    with git.objects(directory, ids[0]) as objects:
        trees = (_listed(objects, id, name) for id in ids)
        for id, (earlier, later) in zip(ids[1:], pairwise(trees), strict=True):
            gone, come = set(earlier.entries) - set(later.entries), set(later.entries) - set(earlier.entries)
            if max(len(gone), len(come)) <= _MOST_FILES:
                (old, unread), (new, _) = _cleaned(objects, gone), _cleaned(objects, come)
                # Without its old version, all of a file would count as typed.
                unread |= {path for path, reason, _, _ in earlier.dropped if reason != "empty"}
                yield Commit(id, old, {key: code for key, code in new.items() if key in old or key[0] not in unread})


def _locate(source: Source, work: Path, depth: int) -> tuple[Path, str | None, str]:
    """A git directory that has the commits, the newest of them, and the subfolder that the source names."""
    if source.is_remote:
        login = credentials.login_for(source.address, identity.github_api())
        if (head := git.remote_head(source.address, login)) is None:
            return work, None, ""
        git.clone_recent(source.address, login, head[1], work / "clone", depth)
        return work / "clone", git.head(work / "clone"), ""
    if (shared := identity.places(source.address)[0].directory) is None:
        problem = "is not a git repository" if Path(source.address).exists() else "does not exist"
        raise StenoError(f"{source.name} {problem}; --commits needs one with history.")
    path = Path(source.address)
    if git_folders.is_git_directory(path) or (checkout := identity.checkout_of(path)) is None:
        return shared, git.head(shared), ""
    folder = "".join(f"{listing.printable(part)}/" for part in path.relative_to(checkout).parts)
    return shared, git.head(git_folders.git_directory(checkout) or shared), folder  # A worktree has its own HEAD.


def _found(name: str) -> Source:
    found, skipped = build.find([sources.named(credentials.hide(name))], Crawl())
    if skipped:
        raise StenoError(skipped[0].message)
    return found[0]


@contextmanager
def at(name: str, commit: str) -> Iterator[Snapshot | None]:
    """The code of one commit, or None if the source does not have it. Nothing of it is stored."""
    source, snapshot = _found(name), None
    with storage.scratch(store.HISTORY) as work:
        with suppress(git.GitError, StenoError):
            directory = _locate(source, work, _FETCHED_COMMITS)[0]
            if git.among(directory, [commit]):
                snapshot = build.apart(replace(source, address=str(directory), commit=commit), work / "code")
        yield snapshot


@contextmanager
def opened(name: str, count: int) -> Iterator[History]:
    """The last `count` commits, or all but the first if there are fewer. Nothing of them is stored."""
    source = _found(name)
    with storage.scratch(store.HISTORY) as work:
        try:
            directory, head, folder = _locate(source, work, count + 1)
            if len(ids := git.last_commits(directory, head, count + 1) if head else []) < 2:
                raise StenoError(f"{source.name} has fewer than two commits; if it is a shallow clone, deepen it.")
            before, after = (
                build.apart(replace(source, address=str(directory), commit=id), work / id) for id in (ids[0], ids[-1])
            )
            commits = _commits(directory, ids, source.name)
            yield History(identity.repository_id(source.address), before, after, folder, len(ids) - 1, commits)
        except git.GitError as error:
            raise StenoError(repositories.unreadable(source, error).message) from error
