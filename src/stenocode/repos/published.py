"""The part of a source that its team may see: the default branch of its remote, whole."""

import os
from pathlib import Path

from stenocode.errors import StenoError
from stenocode.repos import credentials, git, git_folders, identity
from stenocode.repos.sources import Source


class Unpublished(StenoError):
    """A source has nothing that a shared registry may get."""


def whole(source: str) -> str:
    """The repository that a folder is part of. Any other source is itself."""
    if identity.is_remote(source) or not (path := Path(os.path.expanduser(source)).resolve()).is_dir():
        return source
    top = None if git_folders.is_git_directory(path) else identity.checkout_of(path)
    return source if top in (None, path) else str(top)


def _url(place: identity.Location) -> str:
    return credentials.hide(place.location) if place.is_url else Path(place.location).as_uri()


def _last_fetched(place: identity.Location) -> str | None:
    """The remote's default branch as the checkout last saw it."""
    assert place.directory and place.remote
    if not place.is_checked_out:
        return git.commit_of(place.directory, "HEAD")
    refs = [f"refs/remotes/{place.remote}/{name}" for name in ("HEAD", "main", "master")]
    default, *usual = (git.commit_of(place.directory, ref) for ref in refs)
    return default or (next(filter(None, usual)) if len(set(filter(None, usual))) == 1 else None)


def _at_default_branch(source: str, origin: identity.Location) -> str:
    """Where HEAD leads nowhere, the corpus would take some other branch."""
    if origin.location.startswith("github:"):
        return source
    url = _url(origin)
    refs = {line.partition("\t")[2] for line in (identity.ask(url, "HEAD", "refs/heads/*") or "").splitlines()}
    if not refs or "HEAD" in refs:
        return source
    if not refs & {"refs/heads/main", "refs/heads/master"}:
        raise Unpublished(f"{url} has no default branch; run `git symbolic-ref HEAD refs/heads/NAME` there.")
    return url


def of(source: str) -> str | Source:
    """What to read for a shared registry.

    The remote itself is asked, since a checkout may be behind it, shallow or sparse. If it does not answer, as when
    only the checkout's own configuration can sign in, the answer is pinned to the commit that was last fetched.
    """
    chain = identity.places(source)
    at = len(chain) - 1
    if not chain[-1].is_url:  # A bare repository is where people push, whatever it was once cloned from.
        at = next((index for index, place in enumerate(chain) if not place.is_checked_out), at)
    origin, clone = chain[at], chain[at - 1]
    if at == 0:
        if identity.is_remote(source) or (origin.directory and not origin.is_checked_out):
            return _at_default_branch(source, origin)
        raise Unpublished(
            f"A shared registry gets only a remote's default branch, and {source} has no remote; "
            "push it to one, or commit and name it by its file:// URL."
        )
    if identity.ask(url := _url(origin), "HEAD"):
        return _at_default_branch(url, origin)
    if commit := _last_fetched(clone):
        return Source(url, str(clone.directory), commit=commit)
    raise Unpublished(f"The default branch of {url} cannot be read; push to it, or check your access.")


def refuse_if_behind(pinned: Source, lacks_files: bool, champion_commit: str | None) -> None:
    """What was last fetched may be older than the champion's code, or lack some of its files."""
    is_behind = champion_commit and not git.descends(Path(pinned.address), str(pinned.commit), champion_commit)
    if is_behind or lacks_files:
        lack = "is not ahead of the champion" if is_behind else "lacks some files"
        raise Unpublished(f"{pinned.name} does not answer, and what was last fetched from it {lack}; fetch it again.")


def for_a_base(source: str) -> str | Source:
    """A folder with no repository in it has no private side, and naming it for the team's base shares it."""
    if (place := identity.places(source)[0]).is_url:
        return source  # A list may have thousands, too many to ask one by one.
    if place.directory:
        return of(source)
    walked = os.walk(os.path.expanduser(source))
    if inside := next((top for top, folders, files in walked if ".git" in (*folders, *files)), None):
        raise Unpublished(f"{source} holds the repository {inside}; for a shared registry, name each one itself.")
    return source
