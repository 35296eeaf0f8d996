"""What the user asks for, and the repositories that it comes to. Light."""

import os
from dataclasses import dataclass
from pathlib import Path

from stenocode.repos import identity


@dataclass(frozen=True, kw_only=True)
class Crawl:
    """Repositories to find on GitHub. It holds no token, and so may be a flow's parameter."""

    queries: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()  # Organizations and users.
    any_licence: bool = False
    limit: int | None = None  # Of repositories for each query or owner.

    def __bool__(self) -> bool:
        return bool(self.queries or self.owners)


@dataclass(frozen=True)
class Source:
    name: str  # As the user or GitHub gave it, without credentials.
    address: str  # A URL for git, or a resolved path.
    licence: str | None = None
    network: str | None = None  # For a fork on GitHub, the id of the repository that all its forks descend from.
    commit: str | None = None  # To read from the git directory at `address`, in place of its HEAD.

    @property
    def is_remote(self) -> bool:
        return not os.path.isabs(self.address)

    @property
    def key(self) -> str:
        """Equal for two spellings of one place. Unlike an id, it tells two clones of one repository apart."""
        if self.address.startswith("file://") or not self.is_remote:
            return os.fsencode(self.address).decode(errors="backslashreplace")
        return identity.normalize(self.address)


@dataclass(frozen=True)
class Skipped:
    """A repository that could not be used, with one sentence on why."""

    source: str
    message: str


def named(source: str) -> Source:
    """A folder or URL that the user gave."""
    return Source(source, source if identity.is_remote(source) else str(Path(os.path.expanduser(source)).resolve()))
