"""The stages of a build. Each writes a folder named by its inputs, so a build that failed goes on from where it was.

A build's folders are in `work/<build>.stages`, and are deleted when it ends. The caller holds the build's `turn`.
"""

import hashlib
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from stenocode import progress, settings, storage
from stenocode.bundles import bundle_files, lineage
from stenocode.bundles.manifest import REPORT, write_manifest
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import documents
from stenocode.datasets.documents import Document
from stenocode.engine.model import load_knowledge
from stenocode.evaluation import report
from stenocode.evaluation.headline import Headline
from stenocode.languages import COUNTED
from stenocode.repos import identity

FINDINGS = "findings.json"
_FILES = "files.parquet"
_SECONDS = "seconds.json"
_SUFFIX = ".stages"


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _home_of(build: str) -> Path:
    return settings.home() / "work" / f"{build}{_SUFFIX}"


def build_of(stage: Path) -> str:
    return stage.parent.name.removesuffix(_SUFFIX)


def run(build: str, kind: str, inputs: object, write: Callable[[Path], object]) -> Path:
    """The stage's folder, which `write` fills unless an earlier run has. One of each kind is kept."""
    folder = _home_of(build) / f"{kind}-{digest(lineage.code_version(), inputs)[:16]}"
    if folder.exists():
        progress.say(f"Taking the {kind} from an earlier run")
        return folder
    for outdated in [*folder.parent.glob(f"{kind}-*"), *folder.parent.glob(f".{kind}-*")]:
        storage.discard(outdated)
    start = time.monotonic()
    with storage.atomic(folder) as partial:
        partial.mkdir()
        write(partial)
    storage.write_json(folder.with_name(_SECONDS), seconds(build) | {kind: round(time.monotonic() - start, 2)})
    return folder


def seconds(build: str) -> dict[str, float]:
    """How long each finished stage took."""
    return dict(storage.read_json(file)) if (file := _home_of(build) / _SECONDS).exists() else {}


def turn(build: str) -> AbstractContextManager[None]:
    """Held from before the code is read, so that of two runs the one that ends last has the newer code."""
    return storage.locked(f"run-{build}")


def clear(build: str) -> None:
    lexed.cache_clear()
    for stage in list(_home_of(build).glob("*")):
        storage.discard(stage)
    storage.remove(_home_of(build), ignore_errors=True)


def abandon(build: str, holding: Collection[str] | None = None) -> None:
    """Clear what a failed build has left, or only if it is `holding` one of these repositories. One that runs stays."""
    with storage.locked_if_free(f"run-{build}") as is_idle:
        held = (table(files, "repository").to_series() for files in _home_of(build).glob("files-*"))
        if is_idle and (holding is None or any(ids.is_in(list(holding)).any() for ids in held)):
            clear(build)


def select(build: str, snapshot: Snapshot, choose: Callable[[Snapshot], pl.DataFrame]) -> Path:
    """The first stage: the files to learn from."""
    inputs = snapshot.folder.name, choose.__name__
    return run(build, "files", inputs, lambda folder: choose(snapshot).write_parquet(folder / _FILES))


def table(files: Path, *columns: str) -> pl.DataFrame:
    return pl.read_parquet(files / _FILES, columns=list(columns) or None, glob=False)


@lru_cache(1)
def lexed(files: Path) -> list[Document]:
    """In the order of the table. Remembered, since most later stages read them."""
    with progress.bar("Lexing"):
        return documents.lex(table(files))


def write_report(
    folder: Path,
    manifest: dict[str, Any],
    scope: str,
    standing: str = "",
    earlier: Mapping[int, Headline] | None = None,
) -> None:
    """Complete a bundle with its report and manifest. The report shows the sets of `scope`'s languages."""
    history = manifest["lineage"]
    sets = {
        language: each.abbreviations
        for language, each in load_knowledge(folder).items()
        if scope in each.tables and language in COUNTED
    }
    title = (
        f"The model of {identity.short_name(history['sources'][0]['id'])}" if "base" in history else "The base model"
    )
    storage.write_text(folder / REPORT, report.html(title, manifest["evaluation"], history, sets, standing, earlier))
    write_manifest(folder, manifest)


def finish(folder: Path, name: str, findings: Path, history: dict[str, Any], scope: str, *parts: Path) -> None:
    """Lay the parts into a bundle."""
    for part in parts:
        bundle_files.lay(part, folder)
    found = storage.read_json(findings / FINDINGS)
    write_report(folder, {"name": name, "lineage": history, "evaluation": found}, scope)


def datasets_of(name: str) -> Path:
    return settings.home() / "datasets" / name


def familiar(champion: Path | None, language: str, scope: str) -> list[str]:
    """The letters set that users of the champion have learned."""
    if champion is None or not (champion / "languages" / language / scope).exists():
        return []
    return list(storage.read_json(champion / "languages" / language / "abbreviations.json"))


def stamp(weights: Path) -> object:
    """What changes when a Llama-format folder does. A finished training that is asked for again rewrites its JSON."""
    described = [(path, bundle_files.digest_of(path)) for path in sorted(weights.glob("*.json"))]
    return described, [(path, path.stat().st_mtime_ns) for path in sorted(weights.glob("*.safetensors"))]
