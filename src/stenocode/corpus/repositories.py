"""Bringing the store's copy of one repository up to date."""

import hashlib
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from stenocode import layout, storage
from stenocode.corpus import filters, listing, shards, store
from stenocode.repos import credentials, git, git_folders, identity
from stenocode.repos.ignore import Drop
from stenocode.repos.sources import Skipped, Source

UNREAD_SCHEMA = {"path": pl.String, "reason": pl.String, "detail": pl.String, "files": pl.Int64}
_PAUSE_SECONDS = 1


@dataclass(frozen=True)
class Visit:
    source: Source
    store: Path
    github_api: str

    @property
    def folder(self) -> Path:
        return self.store / "repositories" / identity.slug(self.source.key)


@dataclass(frozen=True)
class Survey:
    """A repository's files in the store. It is complete once the pending shards have been read."""

    source: Source
    id: str
    commit: str | None
    licence: str | None
    history: list[str]
    parts: list[Path]
    unread: Path  # The files that were dropped by their path alone.
    pending: list[shards.Shard] = field(default_factory=list)
    changed: bool = False


def _record(
    job: Visit, root: Path, commit: str | None, found: listing.Listing, history: list[str], tree: bool
) -> Survey:
    planned = shards.plan(root, commit if tree else None, found.entries, job.folder)
    name = hashlib.sha256(ascii(sorted(found.dropped)).encode()).hexdigest()[:24]
    unread = job.folder / f"unread-{name}.parquet"
    if not unread.exists():
        with storage.atomic(unread) as partial:
            pl.DataFrame(found.dropped, schema=UNREAD_SCHEMA, orient="row").write_parquet(partial)
    pending = [shard for shard in planned if not shard.target.exists()]
    parts, id = [shard.target for shard in planned], identity.repository_id(job.source.address)
    return Survey(job.source, id, commit, found.licence, history, parts, unread, pending, bool(pending))


def _remember(job: Visit, survey: Survey) -> Survey:
    manifest = {"recipe": shards.RECIPE, "commit": survey.commit, "licence": survey.licence, "history": survey.history}
    names = {"parts": [part.name for part in survey.parts], "unread": survey.unread.name}
    storage.write_json(job.folder / store.MANIFEST, manifest | names)
    return survey


def _remembered(job: Visit, commit: str) -> Survey | None:
    """The survey of an earlier run, if it was of this commit and was finished."""
    if not (job.folder / store.MANIFEST).exists():
        return None
    known = storage.read_json(job.folder / store.MANIFEST)
    if (known["recipe"], known["commit"]) != (shards.RECIPE, commit):
        return None
    parts, unread = [job.folder / name for name in known["parts"]], job.folder / known["unread"]
    if not all(path.exists() for path in (*parts, unread)):
        return None
    id = identity.repository_id(job.source.address)
    return Survey(job.source, id, commit, known["licence"], known["history"], parts, unread)


def _of_git_directory(job: Visit, directory: Path, history: Path, absent: Drop) -> Survey | None:
    if (commit := job.source.commit or git.head(directory)) is None:
        return None
    if known := _remembered(job, commit):
        return known
    with git.objects(directory, commit) as objects:
        found = listing.of_commit(objects, commit, absent)
    first = git.first_commits(history, commit if history == directory else "HEAD")
    survey = _record(job, directory, commit, found, first, tree=True)
    # A partial clone may gain its missing blobs while its head stays where it is.
    incomplete = any(reason == "missing" for _, reason, _, _ in found.dropped)
    return survey if incomplete else _remember(job, survey)


def _of_folder(job: Visit, root: Path) -> Survey:
    checkout = identity.checkout_of(root)
    commit, history = None, []
    if checkout and (directory := git_folders.git_directory(checkout)):
        try:
            commit = git.head(directory)
        except git.GitError:
            commit = None  # The files on disk are what counts.
        history = git.first_commits(directory, commit) if commit else []
    return _record(job, root, commit, listing.of_folder(root, checkout, job.store.parent), history, tree=False)


def _of_remote(job: Visit) -> Survey | None:
    url = job.source.address
    login = credentials.login_for(url, job.github_api)
    if (head := git.remote_head(url, login)) is None:
        return None
    if known := _remembered(job, head[0]):
        return known
    # The clone holds unredacted files, so it lasts only while it is read.
    layout.make_folder(job.store / "clones")
    with tempfile.TemporaryDirectory(dir=job.store / "clones", ignore_cleanup_errors=True) as folder:
        history, newest = git.clone(url, login, head[1], Path(folder), filters.LARGEST_NOTEBOOK)
        survey = _of_git_directory(job, newest, history, Drop("oversized", "not transferred"))
        for shard in survey.pending if survey else ():
            if complaint := shards.read(shard):
                raise git.GitError(complaint)
    return survey and replace(survey, pending=[], changed=True)


def _fetched(job: Visit) -> Survey | None:
    """In its own turn, so that two runs do not both transfer it. A fault that may pass gets a second try."""
    with storage.locked(f"corpus-{job.folder.name}"):
        try:
            return _of_remote(job)
        except git.GitError as error:
            if not git.may_pass(str(error)):
                raise
        time.sleep(_PAUSE_SECONDS)
        return _of_remote(job)


def unreadable(source: Source, cause: object) -> Skipped:
    step = "check the address, and set GITHUB_TOKEN if it is private" if source.is_remote else "check that it is whole"
    return Skipped(source.name, f"Cannot read {source.name} ({cause}); {step}.")


def survey(job: Visit) -> Survey | Skipped:
    """List a local repository, or fetch and read a remote one. A bad repository is an answer, not an error."""
    source, path = job.source, Path(job.source.address)
    try:
        if source.is_remote:
            found = _fetched(job)
        elif not path.is_dir():
            problem = "is a file" if path.exists() else "does not exist"
            return Skipped(source.name, f"{source.name} {problem}; give a folder, a git URL or github:owner/name.")
        elif git_folders.is_git_directory(path):
            found = _of_git_directory(job, path, path, Drop("missing"))
        elif [child.name for child in path.iterdir()] == [".git"] and git_folders.is_git_directory(path / ".git"):
            found = _of_git_directory(job, path / ".git", path / ".git", Drop("missing"))  # Never checked out.
        else:
            found = _of_folder(job, path)
    except (git.GitError, PermissionError, ValueError) as error:
        return unreadable(source, error)
    if found is None:
        return Skipped(source.name, f"{source.name} is an empty repository; commit some code to it first.")
    return replace(found, licence=source.licence or found.licence)
