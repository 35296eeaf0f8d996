"""Reading a slice of one repository into a Parquet file of clean, redacted and signed code."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from stenocode import decoding, storage
from stenocode.corpus import minhash
from stenocode.corpus.cleaning import clean
from stenocode.corpus.listing import Entry, printable, read_file
from stenocode.languages import BY_EXTENSION
from stenocode.privacy import secrets
from stenocode.repos import git, ignore
from stenocode.repos.ignore import Drop

SHARD_BYTES = 8_000_000
_SCHEMA = {
    "path": pl.String,
    "language": pl.String,
    "reason": pl.String,  # Null for a file that passed the filters.
    "detail": pl.String,
    "text": pl.String,
    "digest": pl.String,
    "size_bytes": pl.Int64,
    "redactions": pl.Int64,
}
BAND_COLUMNS = [f"band_{band}" for band in range(minhash.BANDS)]


def _recipe() -> str:
    """Changes whenever the code that cleans files does, so that nothing cleaned by older rules is used again."""
    package = Path(__file__).parent.parent
    modules = [module for part in ("corpus", "languages", "privacy") for module in sorted(package.glob(f"{part}/*.py"))]
    modules += [Path(str(module.__file__)) for module in (decoding, ignore)]
    facts = repr((sorted(BY_EXTENSION), version("rensa"), version("chardet"))).encode()
    return hashlib.sha256(b"".join([facts, *(module.read_bytes() for module in modules)])).hexdigest()[:16]


RECIPE = _recipe()


@dataclass(frozen=True)
class Shard:
    root: Path  # A folder, or a git directory if there is a commit.
    commit: str | None
    entries: tuple[Entry, ...]
    target: Path

    @property
    def size_bytes(self) -> int:
        return sum(entry.size for entry in self.entries)


def plan(root: Path, commit: str | None, entries: Sequence[Entry], folder: Path) -> list[Shard]:
    """Shards are named after their contents, so one that exists is finished and up to date."""
    slices: list[list[Entry]] = []
    filled = SHARD_BYTES
    for entry in entries:
        if filled >= SHARD_BYTES:
            slices.append([])
            filled = 0
        slices[-1].append(entry)
        filled += entry.size + 500  # The row's own cost, which bounds the number of tiny files.
    names = [hashlib.sha256(ascii((RECIPE, part)).encode()).hexdigest()[:24] for part in slices]
    return [Shard(root, commit, tuple(s), folder / f"{name}.parquet") for s, name in zip(slices, names, strict=True)]


def _table(entries: Sequence[Entry], load: Callable[[Entry], bytes | None]) -> pl.DataFrame:
    rows: list[tuple[Any, ...]] = []
    sets = []
    for entry in entries:
        path = printable(entry.path)
        for language, code in clean(entry.path, load(entry), frozenset(entry.lifted)):
            if isinstance(code, Drop):
                rows.append((path, language, *code, None, None, entry.size, 0))
                sets.append(minhash.shingles(""))
            else:
                data = code.encode()
                digest = hashlib.sha256(f"{language}\0".encode() + data.rstrip()).hexdigest()[:32]
                rows.append((path, language, None, None, code, digest, len(data), code.count(secrets.MARKER)))
                sets.append(minhash.shingles(code))
    bands = pl.from_numpy(minhash.bands(minhash.minhash(sets)), schema=BAND_COLUMNS, orient="row")
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row").with_columns(
        *bands,
        shingles=pl.Series([len(hashes) for hashes in sets], dtype=pl.Int64),
        sample=pl.Series([minhash.sample(hashes).tolist() for hashes in sets], dtype=pl.List(pl.UInt64)),
    )


def write(table: pl.DataFrame, path: Path) -> None:
    # A row is a whole file, so the usual row groups would take hundreds of megabytes to write or read.
    table.write_parquet(path, compression_level=1, statistics=False, row_group_size=256)


def read(shard: Shard) -> str | None:
    """Write the shard's file. Returns git's complaint if the repository is damaged."""
    if shard.target.exists():
        return None
    if shard.commit is None:
        table = _table(shard.entries, lambda entry: read_file(shard.root / entry.path))
    else:
        try:
            with git.objects(shard.root, shard.commit) as objects:
                table = _table(shard.entries, lambda entry: objects.read(entry.version))
        except git.GitError as error:
            return str(error)
    with storage.atomic(shard.target) as partial:
        write(table, partial)
    return None
