"""Listing repositories on GitHub. Their content comes by git."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

from stenocode.corpus import licences
from stenocode.corpus.github_client import Client, Refused
from stenocode.corpus.github_search import RepositorySearch
from stenocode.errors import StenoError
from stenocode.repos import credentials, identity
from stenocode.repos.sources import Crawl, Skipped, Source

_NAME = r"(?!\.+(?:/|$))[\w.-]+"


def _licence(repository: dict[str, Any]) -> str | None:
    return (repository.get("license") or {}).get("spdx_id")


def _skipped(name: str, refusal: Refused) -> Skipped:
    if refusal.status == 404:
        return Skipped(name, f"GitHub has no {name}; check the name, and set GITHUB_TOKEN if it is private.")
    return Skipped(name, f"GitHub refuses {name} ({refusal}); check your access to it, or leave it out.")


def _source(client: Client, repository: dict[str, Any], name: str | None = None) -> Source | Skipped:
    name = name or f"github:{repository['full_name']}"
    if repository.get("fork") and "source" not in repository:
        try:
            repository = client.get(f"/repos/{repository['full_name']}")  # Lists do not say what a fork is of.
        except Refused as refusal:
            return _skipped(name, refusal)
    origin = repository.get("source") or repository.get("parent")
    network = identity.normalize(origin["clone_url"]) if origin else None
    return Source(name, credentials.hide(repository["clone_url"]), _licence(repository), network)


def _named(client: Client, name: str) -> Source | Skipped:
    path = name.removeprefix("github:").strip("/").removesuffix(".git")
    if not re.fullmatch(f"{_NAME}/{_NAME}", path, re.ASCII):
        return Skipped(name, f"{name} does not name a repository; write it as github:owner/name.")
    try:
        repository = client.get(f"/repos/{path}")
    except Refused as refusal:
        return _skipped(name, refusal)
    if not isinstance(repository, dict) or "clone_url" not in repository:
        raise StenoError(f"{client.api} does not answer like GitHub's API; check GITHUB_API_URL.")
    return _source(client, repository, name)


def _granted(client: Client) -> list[dict[str, Any]]:
    """The private repositories that were opened to this token one by one, or that its user owns."""
    # An app's token belongs to no user, and has a list of its own.
    lists = (
        client.pages("/user/repos", visibility="private", affiliation="owner,collaborator", sort="full_name"),
        client.pages("/installation/repositories", under="repositories"),
    )
    for pages in lists if client.signed_in else ():
        try:
            return list(pages)
        except Refused as refusal:
            if refusal.status not in (403, 404):
                raise
    return []


def current(id: str) -> str | None:
    """GitHub's number for a repository, under any name that it has had. None if it is not there to be asked."""
    host, _, path = id.partition("/")
    if host != identity.web_host(identity.github_api()) or not re.fullmatch(f"{_NAME}/{_NAME}", path, re.ASCII):
        return None
    try:
        return str(Client().get(f"/repos/{path}")["id"])
    except (StenoError, LookupError, TypeError):
        return None


def _listed(client: Client, owner: str) -> Iterator[dict[str, Any]]:
    try:
        yield from client.pages(f"/orgs/{owner}/repos", type="all", sort="full_name")
    except Refused as refusal:
        if refusal.status != 404:
            raise
        yield from client.pages(f"/users/{owner}/repos", sort="full_name")  # Public ones only, whoever asks.


def _owned(client: Client, owner: str, granted: Callable[[], list[dict[str, Any]]]) -> Iterator[dict[str, Any]]:
    if not re.fullmatch(_NAME, owner, re.ASCII):
        raise StenoError(f"{owner!r} is not the name of a GitHub organization or user; give the name alone.")
    seen = set()
    for repository in _listed(client, owner):
        seen.add(repository["full_name"])
        yield repository
    for repository in granted():
        if repository["full_name"].lower().startswith(f"{owner.lower()}/") and repository["full_name"] not in seen:
            yield repository


def find(names: Sequence[str], crawl: Crawl) -> Iterator[Source | Skipped]:
    """One bad repository is skipped. A list that fails is an error, or its repositories would seem to be gone."""
    client = Client()
    for name in names:
        yield _named(client, name)
    granted = cache(lambda: _granted(client))
    for owner in crawl.owners:
        try:
            owned = islice(_owned(client, owner, granted), crawl.limit)
            yield from (_source(client, repository) for repository in owned)
        except Refused as refusal:
            raise StenoError(f"GitHub cannot list {owner} ({refusal}); check the name and GITHUB_TOKEN.") from None
    for query in crawl.queries:
        search = RepositorySearch(client, query, most_starred_first=crawl.limit is not None)
        chosen = crawl.any_licence or re.search(r"(?<!\S)license:", query)
        allowed = (repository for repository in search if chosen or _licence(repository) in licences.PERMISSIVE)
        try:
            yield from (_source(client, repository) for repository in islice(allowed, crawl.limit))
        except Refused as refusal:
            raise StenoError(f"GitHub cannot search for {query!r} ({refusal}); check the query.") from None
        if not search.complete:
            yield Skipped(query, f"GitHub left out some results of {query!r}; narrow the query, or run it again.")
