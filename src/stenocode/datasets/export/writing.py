"""From a corpus to a finished export."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import polars as pl

from stenocode import settings, storage
from stenocode.bundles.bundle_files import digest_of
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.export import card, editor_events, folder, origins, shards, vocabulary
from stenocode.datasets.export.request import OF_CODE, TELEMETRY, Request
from stenocode.errors import StenoError


def write(snapshot: Snapshot, out: Path, request: Request, rule: SetRule) -> dict[str, Any]:
    """Returns the manifest, with where it is. Nothing in the folder depends on the time or on this machine's paths."""
    sources = origins.of(snapshot, request.permissive_only)
    with folder.replacing(out) as new:
        if TELEMETRY in request.datasets:
            editor_events.write(new)
        words = vocabulary.fit(snapshot.scan().filter(pl.col("repository").is_in(list(sources))), rule)
        of_code = replace(request, datasets=tuple(name for name in OF_CODE if name in request.datasets))
        shards.write(snapshot, sources, words, of_code, new)
        manifest = folder.describe(new) | {
            "stenocode": settings.VERSION,
            "settings": asdict(request) | {"letters": asdict(rule)},
            "repositories": [asdict(each) for each in sources.values()],
        }
        if not manifest["rows"]:
            raise StenoError("That code gives no rows; export more of it, or other datasets.")
        storage.write_json(new / folder.VOCABULARY, {language: asdict(each) for language, each in words.items()})
        storage.write_text(new / folder.CARD, card.text(manifest))
        manifest["card"] = digest_of(new / folder.CARD)
        storage.write_json(new / folder.MANIFEST, manifest)
    skipped = [asdict(each) for each in snapshot.skipped]
    return manifest | {"folder": str(out), "warnings": card.warnings(manifest), "skipped": skipped}
