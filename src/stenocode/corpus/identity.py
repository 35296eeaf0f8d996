"""What a repository is called, so that every clone of it finds the same model. Standard library only."""

import hashlib
import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from stenocode.corpus import credentials, git

_SCP = re.compile(r"(?:[^/@:]+@)?([^/@:\\]{2,}):(?!//)(.+)")
_GITHUB_ROOT = re.compile(r"(github\.com/[^/]+/[^/]+)/(?:tree|blob)/.*")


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
    return _GITHUB_ROOT.sub(r"\1", name)


def is_git_directory(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir() and (folder / "refs").is_dir()


def git_directory(checkout: Path) -> Path | None:
    """The git directory of a working tree's top folder. Worktrees and submodules have a file that points to it."""
    link = checkout / ".git"
    if os.path.isfile(link):
        link = checkout / os.fsdecode(link.read_bytes()).removeprefix("gitdir:").strip()
    return link.resolve() if os.path.isfile(link / "HEAD") else None


def common_directory(directory: Path) -> Path:
    """The git directory that all worktrees share."""
    link = directory / "commondir"
    return (directory / os.fsdecode(link.read_bytes()).strip()).resolve() if link.is_file() else directory


def checkout_of(path: Path) -> Path | None:
    """The working tree that a path belongs to. A folder that the tree ignores is no part of it."""
    from stenocode.corpus import ignore

    top = next((folder for folder in (path, *path.parents) if git_directory(folder)), None)
    if top is None or top == path:
        return top
    return None if ignore.on_disk(top).ignores(path.relative_to(top).as_posix(), path.is_dir()) else top


def _remote(directory: Path) -> str | None:
    config = directory / "config"
    urls = git.configuration(config, r"^remote\..*\.url$") if config.is_file() else {}
    return urls.get("remote.origin.url") or next(iter(urls.values()), None)


def repository_id(source: str | os.PathLike[str]) -> str:
    """The normalized remote URL, or the resolved path of a repository that has none."""
    name, base = os.fspath(source), Path()
    # A clone of a local repository has a path as its remote, and takes that repository's id.
    for _ in range(8):
        if is_remote(name):
            name = normalize(name)
            if not os.path.isabs(name):
                return name
        path = (base / os.path.expanduser(name)).resolve()
        top = None if is_git_directory(path) else checkout_of(path)
        directory = git_directory(top) if top else path
        if directory is None or not (top or is_git_directory(path)):
            break
        shared = common_directory(directory)
        path = base = shared.parent if shared.name == ".git" else shared
        if (remote := _remote(shared)) is None:
            break
        name = remote
    return os.fsencode(path).decode(errors="backslashreplace")


def slug(id: str) -> str:
    """A readable name for files and MLflow. The digest tells apart ids that read the same."""
    parts = re.split(r"[/\\]", id.rstrip("/\\"))[-1 if os.path.isabs(id) else -2 :]
    readable = re.sub(r"[^a-z0-9]+", "-", "-".join(parts).lower().removesuffix(".git"))[-48:].strip("-")
    return f"{readable or 'repository'}-{hashlib.sha256(os.fsencode(id)).hexdigest()[:12]}"
