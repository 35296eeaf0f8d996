"""Where a model came from."""

import hashlib
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from stenocode import settings
from stenocode.corpus.snapshot import Snapshot


@cache
def code_version() -> str:
    """The release, and a digest of the source and the shipped rankers, which tells apart checkouts between releases."""
    paths = [path for path in sorted(settings.PACKAGE.rglob("*.*")) if path.suffix in (".py", ".txt", ".npz")]
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, paths)))
    return f"{settings.VERSION}+{digest.hexdigest()[:12]}"


def describe(snapshot: Snapshot, **settings: Any) -> dict[str, Any]:
    return {
        "sources": [asdict(repository) for repository in snapshot.repositories],
        "corpus_digest": snapshot.digest,
        "content": snapshot.content,
        "size_bytes": sum(language["size_bytes"] for language in snapshot.languages.values()),
        "code_version": code_version(),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        **settings,
    }


def of_base(history: dict[str, Any]) -> dict[str, Any]:
    """A base's own lineage, or that of the base of a personal model."""
    return dict(history.get("base", history))


def learned_from(lineage: dict[str, Any], snapshot: Snapshot) -> bool:
    """Whether the model's sources include one of the snapshot's repositories, a fork of one, or a copy."""
    seen = {source[key] for source in lineage["sources"] for key in ("id", "family", "root")} - {None}
    digests = {digest for source in lineage["sources"] for digest in source["sketch"]}
    return any(
        seen & {each.id, each.family, each.root} or 2 * len(digests.intersection(each.sketch)) > len(each.sketch)
        for each in snapshot.repositories
    )
