"""An export's folder: its shards and manifest, and replacing an earlier export without touching anything else."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from stenocode import storage
from stenocode.bundles import bundle_files
from stenocode.datasets.export.request import OF_CODE, TELEMETRY
from stenocode.errors import StenoError

FORMAT = 1
MANIFEST, CARD, VOCABULARY = "manifest.json", "README.md", "vocabulary.json"
_KIND = "stenocode-datasets"
_DATASETS = (*OF_CODE, TELEMETRY)
_UNFINISHED = ".steno-unfinished"


def _shards(folder: Path) -> list[Path]:
    patterns = [f"{name}/{split}-{'[0-9]' * 5}.parquet" for name in _DATASETS for split in ("train", "test")]
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def _files(folder: Path) -> list[Path]:
    """Those with a name that an export gives, the manifest first."""
    return [path for name in (MANIFEST, CARD, VOCABULARY) if (path := folder / name).exists()] + _shards(folder)


@contextmanager
def shard_writer(folder: Path, dataset: str, split: str, number: int, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
    (folder / dataset).mkdir(exist_ok=True)
    versioned = schema.with_metadata({"stenocode_format": str(FORMAT)})
    # Given a name, pyarrow would read it as a URL.
    with (
        open(folder / dataset / f"{split}-{number:05}.parquet", "wb") as file,
        pq.ParquetWriter(file, versioned, compression="zstd") as writer,
    ):
        yield writer


def _rows_in(path: Path) -> int:
    with path.open("rb") as file:
        return int(pq.read_metadata(file).num_rows)


def describe(folder: Path) -> dict[str, Any]:
    """The manifest's account of the shards. The digest is of their names and bytes."""
    files = {path.relative_to(folder).as_posix(): bundle_files.digest_of(path) for path in _shards(folder)}
    rows: dict[str, dict[str, int]] = {}
    for path in _shards(folder):
        splits, split = rows.setdefault(path.parent.name, {}), path.name.partition("-")[0]
        splits[split] = splits.get(split, 0) + _rows_in(path)
    digest = hashlib.sha256(json.dumps(files).encode()).hexdigest()
    return {"kind": _KIND, "format": FORMAT, "digest": digest, "rows": rows, "files": files}


def _manifest_of(folder: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        if (manifest := storage.read_json(folder / MANIFEST))["kind"] == _KIND:
            return dict(manifest, format=int(manifest["format"]))
    return None


def _is_as_written(path: Path, out: Path, manifest: dict[str, Any]) -> bool:
    """People write in the card before they publish, and may add shards."""
    if path == out / CARD:
        return bool(bundle_files.digest_of(path) == manifest.get("card"))
    return path.parent == out or path.relative_to(out).as_posix() in manifest.get("files", ())


def check(out: Path) -> None:
    """Refuse a folder in which an export would overwrite something else."""
    if blocking := [path for path in (out, *out.parents, *(out / name for name in _DATASETS)) if path.is_file()]:
        raise StenoError(f"{blocking[0]} is a file; give --out another folder.")
    if (earlier := _manifest_of(out)) and earlier["format"] > FORMAT:
        raise StenoError(f"The export in {out} is from a newer Stenocode; upgrade, or give --out another folder.")
    if taken := [path for path in _files(out) if not (earlier and _is_as_written(path, out, earlier))]:
        raise StenoError(
            f"{taken[0]} is not from an earlier export, or was edited, and would be lost; "
            "move it, or give --out another folder."
        )


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a folder to write an export in. Its files replace the earlier export's if the block succeeds."""
    with storage.locked(f"export-{hashlib.sha256(bytes(out)).hexdigest()[:16]}"):
        check(out)
        storage.remove(new := out / _UNFINISHED)
        new.mkdir(parents=True)
        try:
            yield new
            check(out)  # Writing may have taken long.
            for path in _files(out)[1:]:
                path.unlink()
            for path in _files(new):  # With the manifest there, a run after a kill knows the rest to be ours.
                (target := out / path.relative_to(new)).parent.mkdir(exist_ok=True)
                path.replace(target)
            for name in _DATASETS:
                with suppress(OSError):
                    (out / name).rmdir()
        finally:
            storage.remove(new)
