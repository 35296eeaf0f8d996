"""What a repository is called, so that every clone of it finds the same model. Standard library only."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from stenocode.repos import credentials, git, ignore, spellings
from stenocode.repos.git_folders import common_directory, git_directory, is_git_directory

_SCP = re.compile(r"(?:[^/@:]+@)?([^/@:\\]{2,}):(?!//)(.+)")
_MOST_REMOTES = 8  # In a chain of clones of clones.


def github_api() -> str:
    return credentials.split(os.environ.get("GITHUB_API_URL") or "https://api.github.com")[0].rstrip("/")


def is_remote(source: str) -> bool:
    if "://" in source or source.startswith("github:"):
        return True
    return bool(_SCP.fullmatch(source)) and not os.path.exists(source)


def web_host(api: str) -> str:
    """The host that serves the repositories of this GitHub API."""
    return urlsplit(api).netloc.lower().removeprefix("api.")


def normalize(url: str) -> str:
    """One spelling for the HTTPS, SSH and `github:` forms of an address, with no credentials."""
    url = credentials.split(url.strip())[0]
    if url.startswith("github:"):
        host, path = web_host(github_api()), url.removeprefix("github:")
    elif "://" in url:
        scheme, _, rest = url.partition("://")
        host, _, path = rest.partition("/")
        if scheme.lower() == "file":
            from urllib.request import url2pathname  # Slow to import. On Windows it knows that /C:/x is C:\x.

            return str(Path(url2pathname(f"/{path}")).resolve())
        host = re.sub(r":(?:80|443)$" if scheme.lower().startswith("http") else r":\d+$", "", host.rpartition("@")[2])
    else:
        host, _, path = url.partition(":")
        host = host.rpartition("@")[2]
    # Hosting services ignore letter case, and people type it differently.
    name = f"{host.removeprefix('www.')}/{unquote(path).strip('/')}".lower().removesuffix(".git")
    return spellings.usual(name)


def checkout_of(path: Path) -> Path | None:
    """The working tree that a path belongs to. A folder that the tree ignores is no part of it."""
    top = next((folder for folder in (path, *path.parents) if git_directory(folder)), None)
    if top is None or top == path:
        return top
    return None if ignore.on_disk(top).ignores(path.relative_to(top).as_posix(), path.is_dir()) else top


def folder_of(source: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """For reading a model, a file stands for its checkout, also before it is saved."""
    if is_remote(os.fspath(source)) or (path := Path(os.path.expanduser(source)).resolve()).is_dir():
        return source
    return checkout_of(path) or source


class Location(NamedTuple):
    """A URL, or a folder on this machine."""

    location: str
    directory: Path | None = None  # Its git directory.
    remote: str | None = None  # The name of the remote that leads to the next place.
    is_checked_out: bool = False

    @property
    def is_url(self) -> bool:
        return not os.path.isabs(self.location)

    @property
    def id(self) -> str:
        return normalize(self.location) if self.is_url else os.fsencode(self.location).decode(errors="backslashreplace")


def _remote(directory: Path) -> tuple[str | None, str | None]:
    """Its name and URL."""
    config = directory / "config"
    urls = git.configuration(config, r"^remote\..*\.url$") if config.is_file() else {}
    key = "remote.origin.url" if "remote.origin.url" in urls else next(iter(urls), None)
    return (key.removeprefix("remote.").removesuffix(".url"), urls[key]) if key else (None, None)


def places(source: str | os.PathLike[str]) -> list[Location]:
    """Where the repository is, then its remote, and that one's remote in turn if it is a folder."""
    name, base = os.fspath(source), Path()
    found: list[Location] = []
    while len(found) < _MOST_REMOTES:
        if is_remote(name):
            if not os.path.isabs(normalize(name)):
                return [*found, Location(name)]
            name = normalize(name)
        path = (base / os.path.expanduser(name)).resolve()
        # A mistyped name, or a repository that has been deleted, is not the checkout around it.
        top = checkout_of(path) if path.is_dir() and not is_git_directory(path) else None
        directory = git_directory(top) if top else path
        if directory is None or not (top or is_git_directory(path)):
            return [*found, Location(str(path))]
        shared = common_directory(directory)
        base = shared.parent if shared.name == ".git" else shared
        if (seen := next((at for at, place in enumerate(found) if place.location == str(base)), None)) is not None:
            # A bare clone that has become its own source's remote is where the chain ends, from either side.
            return found[: next((at + 1 for at in range(seen, len(found)) if not found[at].is_checked_out), None)]
        remote, url = _remote(shared)
        has_tree = top is not None or base != shared or (url is not None and (shared / "worktrees").is_dir())
        found.append(Location(str(base), shared, remote, has_tree))
        if url is None:
            break
        name = url
    return found


def _spelled(place: Location) -> list[str]:
    if not place.is_url or place.location.startswith("github:"):
        return [place.id]
    if not is_remote(url := spellings.written_out(place.location)) or os.path.isabs(real := normalize(url)):
        return [place.id]
    host, real_host = (each.partition("/")[0] for each in (place.id, real))
    # A short form means nothing on another machine. A real host that leads to a mirror or to an IP address does.
    return [real, place.id] if "." not in host or real_host in host else [place.id, real]


def addresses(chain: Sequence[Location]) -> list[str]:
    """Every id that these places go by. The first is the repository's own: that of the end of the chain."""
    return list(dict.fromkeys(id for place in reversed(chain) for id in _spelled(place)))


def repository_id(source: str | os.PathLike[str]) -> str:
    """The normalized remote URL, or the resolved path of a repository that has none."""
    return addresses(places(source))[0]


def ask(url: str, *patterns: str) -> str | None:
    """The refs at a URL, or None if it does not answer."""
    return git.refs(url, credentials.login_for(url, github_api()), patterns)


def short_name(id: str) -> str:
    """As people say it: `owner/repository`."""
    return "/".join(re.split(r"[/\\]", id)[-2:])


def slug(id: str) -> str:
    """A readable name for files and MLflow. The digest tells apart ids that read the same."""
    parts = re.split(r"[/\\]", id.rstrip("/\\"))[-1 if os.path.isabs(id) else -2 :]
    readable = re.sub(r"[^a-z0-9]+", "-", "-".join(parts).lower().removesuffix(".git"))[-48:].strip("-")
    return f"{readable or 'repository'}-{hashlib.sha256(os.fsencode(id)).hexdigest()[:12]}"
