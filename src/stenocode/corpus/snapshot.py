"""A finished corpus."""

import hashlib
import os
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from stenocode.corpus import store
from stenocode.corpus.listing import printable
from stenocode.repos.sources import Skipped


@dataclass(frozen=True)
class Repository:
    source: str
    id: str  # Unique in a snapshot, and the value of the files' `repository` column.
    commit: str | None
    licence: str | None
    family: str
    split: str
    files: int  # That were kept.
    # Enough to know a copy of this repository in another corpus: its first commit, and a few digests of its files.
    root: str | None
    sketch: list[str]


@dataclass(frozen=True)
class Snapshot:
    """The kept files of exactly the sources that were asked for. Its folder never changes."""

    folder: Path
    digest: str  # Of the kept files, their repositories and their splits.
    repositories: list[Repository]
    dropped: dict[str, int]  # Files for each reason.
    languages: dict[str, dict[str, int]]  # Kept `files` and `size_bytes`.
    redactions: int
    overlap: dict[str, Any]
    skipped: list[Skipped]
    read: int = 0  # Repositories that this run had to read; the others had not changed.

    @classmethod
    def open(cls, folder: Path) -> "Snapshot":
        record = store.read(folder / "snapshot.json")
        store.hold(folder)
        del record["format"]
        record["repositories"] = [Repository(**repository) for repository in record["repositories"]]
        record["skipped"] = [Skipped(**skipped) for skipped in record["skipped"]]
        return cls(folder, **record)

    @property
    def files(self) -> int:
        return sum(repository.files for repository in self.repositories)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def parts(self) -> list[Path]:
        """The Parquet files of the kept files, each small enough to read whole."""
        return sorted((self.folder / "files").iterdir())

    def scan(self) -> pl.LazyFrame:
        """Kept files, with the columns repository, family, split, path, language, text, commit and licence."""
        return pl.scan_parquet(self.parts(), glob=False)

    @cached_property
    def content(self) -> str:
        """A digest of the kept files alone, which is the same wherever they were read from."""
        digest = hashlib.sha256()
        for part in self.parts():
            for row in pl.read_parquet(part, columns=["path", "language", "text"], glob=False).iter_rows():
                digest.update("\0".join([*row, ""]).encode())
        return digest.hexdigest()

    def verdicts(self) -> pl.LazyFrame:
        """Every file seen, with the columns repository, path, reason (null if kept), detail and files."""
        return pl.scan_parquet(self.folder / "verdicts.parquet", glob=False)

    def why(self, path: str) -> list[dict[str, str]]:
        """What became of a file, named by its path on disk, its path in a repository, or the end of that."""
        path, column = printable(path).replace("\\", "/").removeprefix("./"), pl.col("path")
        roots = store.read(self.folder / "roots.json")["roots"]
        root = pl.col("repository").replace_strict(roots, default=None, return_dtype=pl.String)

        def covers(name: pl.Expr, wanted: str) -> pl.Expr:
            return (name == wanted) | (column.str.ends_with("/") & pl.lit(f"{wanted}/").str.starts_with(name))

        given = Path(os.path.expanduser(path))
        # The last part is not resolved, since it may be the very link that was dropped.
        on_disk = covers(root + "/" + column, printable((given.parent.resolve() / given.name).as_posix()))
        whole = (pl.col("repository") + "/" + column).str.ends_with(f"/{path}")
        for wanted in (on_disk, covers(column, path), whole):
            found = self.verdicts().filter(wanted).drop("files").collect()
            if len(found):
                break
        return found.with_columns(pl.col("reason").fill_null("kept"), pl.col("detail").fill_null("")).to_dicts()

    def summary(self) -> dict[str, Any]:
        return {**asdict(self), "folder": str(self.folder), "files": self.files, "report": str(self.report)}
