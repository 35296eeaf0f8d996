"""Following a repository to a new address, for the commands that can ask its remote and the registry.

A renamed repository and a fork both have the old history at a new address. What tells them apart is the old address:
after a rename it leads to the new one or to nothing, and after a fork to a repository of its own.
"""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stenocode import storage
from stenocode.bundles import local_models, naming
from stenocode.bundles.naming import Record
from stenocode.corpus import github
from stenocode.corpus.snapshot import Repository
from stenocode.errors import StenoError
from stenocode.registry import tracking, versions
from stenocode.repos import credentials, git, identity, spellings
from stenocode.repos.identity import Location

_TAG = "repository"  # Of a registered model: its record, for other machines.


def records() -> list[Record]:
    """Of the registry's personal models, with what this machine knows of them besides."""
    here = {record.name: record for record in local_models.records()}
    with tracking.registry():
        tags = tracking.model_tags()
    found = []
    for name in sorted(name for name in tags if name.startswith(naming.PERSONAL)):
        local = here.get(name, Record(name))
        stored = tags[name].get(_TAG)
        found.append(Record.parse(name, json.loads(stored)).also_at(local.addresses) if stored else local)
    return found


def _url(id: str, like: Location) -> str:
    """An id's URL, in the form of one that works if they are on one host."""
    (host, _, path), (our_host, _, our_path) = id.partition("/"), like.id.partition("/")
    if like.is_url and host == our_host and our_path in like.location.lower():
        return re.sub(rf"(?i)(.*){re.escape(our_path)}", lambda match: match[1] + path, like.location)
    return f"https://{id}"


def _leads_here(old: str, chain: Sequence[Location]) -> bool | None:
    """Whether an old address gives the repository that the chain ends in. None if either gives nothing."""
    ours = chain[-1]
    if os.path.isabs(old):
        exists = identity.places(old)[0].directory is not None
        return identity.repository_id(old) in identity.addresses(chain) if exists else None
    if ours.location.startswith("github:"):
        now = [github.current(id) for id in (old, ours.id)]
        return now[0] == now[1] if all(now) else None
    if (theirs := identity.ask(_url(old, ours))) is None:
        return None
    refs = identity.ask(credentials.hide(ours.location)) if ours.is_url else ""
    return None if refs is None else refs == theirs


def _has_taken_over(record: Record, chain: Sequence[Location]) -> bool:
    """The new address answers, and has the commit that the model was built from."""
    url = credentials.hide(chain[-1].location)
    if not record.commit or (chain[-1].is_url and identity.ask(url, "HEAD") is None):
        return False
    if chain[0].directory:
        return bool(naming.kin(chain, [record]))
    with storage.scratch(f"{record.name}.history") as work:
        return git.remote_has(url, credentials.login_for(url, identity.github_api()), record.commit, work)


def _was_learned_here(record: Record, chain: Sequence[Location]) -> bool:
    """Its champion is this very working tree's, so it stays with that, wherever the old remote leads."""
    with tracking.registry() as client:
        champion = tracking.champion(client, record.name)
    source = champion.tags.get(versions.SOURCE, "") if champion else ""
    is_here = os.path.isabs(source) and identity.places(source)[0] == chain[0]
    return is_here and bool(naming.kin(chain, [record]))


def find(source: str, known: Sequence[Record], read: Repository | None = None) -> list[str]:
    """The names of a repository's models, the one to use first. `read` is what a run that will write to it has read."""
    chain = identity.places(source)
    ids, own = identity.addresses(chain), naming.own(chain, known)
    roots = {read.root} if read else naming.held_commits(chain, known)
    names: list[str] = []
    for record in dict.fromkeys([*own, *(each for each in known if each.root and each.root in roots)]):
        first = spellings.usual(record.addresses[0]) if record.addresses else ids[0]
        is_named = first in ids or record.name in map(naming.after, ids)
        if record in own and (is_named or (not names and _was_learned_here(record, chain))):
            same: bool | None = True
        elif names and record not in own:
            continue  # It has its model, and each question to a server takes a while.
        elif (same := _leads_here(first, chain)) is None:
            same = record in own or (read is not None and _has_taken_over(record, chain))
        if same:
            names.append(record.name)
    return names


def model_of(given: str) -> str:
    """The name of the model that a user means by a name or by a repository."""
    if naming.is_name(given):
        return given
    if not (names := find(given, records())):
        raise StenoError(f"There is no model named {given}, nor one of that source; `steno models list` shows them.")
    return names[0]


def source_of(given: str) -> str:
    """The repository that a user means by a source or by its model's name."""
    if not naming.is_name(given):
        return given
    with tracking.registry() as client:
        if (champion := tracking.champion(client, given)) is None or versions.SOURCE not in champion.tags:
            raise StenoError(f"{given} is not a repository's model; `steno models list` shows those.")
    return str(champion.tags[versions.SOURCE])


def name_for(source: str, read: Repository) -> str:
    return next(iter(find(source, records(), read)), naming.after(identity.repository_id(source)))


def _tell_registry(record: Record, id: str) -> None:
    """Where people keep their checkouts is no business of the team's."""
    public = [each for at, each in enumerate(record.addresses) if not (at and os.path.isabs(each)) or each == id]
    stored = json.dumps(replace(record, addresses=tuple(public)).stored())
    with suppress(tracking.NotAllowed), tracking.registry() as client:
        if client.get_registered_model(record.name).tags.get(_TAG) != stored:
            client.set_registered_model_tag(record.name, _TAG, stored)


def note(source: str, champion: Path, read: Repository) -> None:
    """Record that the repository's model is this champion's, and no other's."""
    ids = [*identity.addresses(identity.places(source)), read.id]
    for record in records():
        if record.name == champion.parent.name:
            built_from, first = naming.of_bundle(champion), [id for id in ids if naming.after(id) == record.name]
            known = [*record.addresses, *ids]
            record = Record(record.name, tuple(first), built_from.root, built_from.commit).also_at(known)
        elif set(ids) & set(record.addresses[1:]):  # It was taken for a new address, and has turned out to be a fork.
            later = [id for id in record.addresses[1:] if id not in ids]
            record = replace(record, addresses=(record.addresses[0], *later))
        else:
            continue
        local_models.keep_record(record)
        _tell_registry(record, ids[0])


def pull_records(source: str, ours: Sequence[str]) -> None:
    """After a pull, so that the local folder knows every address of its models. `ours` are the source's own."""
    ids = identity.addresses(identity.places(source))
    for record in records():
        local_models.keep_record(record.also_at(ids) if record.name in ours else record)
