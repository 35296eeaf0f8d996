"""Where a model came from."""

import hashlib
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import stenocode
from stenocode.corpus.snapshot import Snapshot

PACKAGE = Path(stenocode.__file__).parent


def _code_version() -> str:
    """The release, and a digest of the source, which tells apart checkouts between releases."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))))
    return f"{stenocode.__version__}+{digest.hexdigest()[:12]}"


def describe(snapshot: Snapshot, **settings: Any) -> dict[str, Any]:
    return {
        "sources": [asdict(repository) for repository in snapshot.repositories],
        "corpus_digest": snapshot.digest,
        "code_version": _code_version(),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        **settings,
    }


def learned_from(lineage: dict[str, Any], snapshot: Snapshot) -> bool:
    """Whether the model's sources include one of the snapshot's repositories, or a member of its family."""
    seen = {source[key] for source in lineage["sources"] for key in ("id", "family", "commit")} - {None}
    return any(seen & {repository.id, repository.family, repository.commit} for repository in snapshot.repositories)
