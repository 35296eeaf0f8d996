"""Which of a corpus's files a model learns from, and which are held out."""

import polars as pl

from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import documents
from stenocode.errors import TooLittleData

_PROJECT_BYTES = 8 * 10**6  # Per repository and language, so that none fills the base's counts,
_LANGUAGE_BYTES = 120 * 10**6  # and per language, which bounds the memory of training.
_REPOSITORY_BYTES = 200 * 10**6
TESTS = r"(?:^|/)(?:idle_)?tests?/"
_LEAST_FAMILIES = 4
_FEWEST_HELD_OUT_LINES = 100


def within(files: pl.LazyFrame, project_bytes: int, language_bytes: int) -> pl.DataFrame:
    """A stable random choice of files within the limits. Every repository keeps its first files before any its last."""
    size = pl.col("text").str.len_bytes().cast(pl.Int64)
    index = files.select("repository", "language", "path", size=size).collect(engine="streaming")
    order = pl.Series([documents.shuffle_key("size", path) for path in index["path"]])
    start = pl.col("size").cum_sum() - pl.col("size")
    chosen = (
        index.sort(order, "repository")
        .with_columns(start=start.over("repository", "language"))
        .sort("start", maintain_order=True)
        .filter(pl.col("start") < project_bytes)
        .filter(start.over("language") < language_bytes)
    )
    kept = files.join(chosen.lazy(), on=["repository", "language", "path"], how="semi")
    return kept.sort("repository", "path", "language").collect(engine="streaming")


def base_files(snapshot: Snapshot) -> pl.DataFrame:
    """The files to learn from, with the column `held_out`: test families where there are enough, or else files."""
    project_bytes = max(_PROJECT_BYTES, _LANGUAGE_BYTES // 8 // len(snapshot.repositories))
    files = within(snapshot.scan(), project_bytes, _LANGUAGE_BYTES)
    by_family = pl.col("split") == "test"
    share = by_family.mean().over("language")
    enough = (pl.col("family").n_unique().over("language") >= _LEAST_FAMILIES) & share.is_between(0.02, 0.5)
    by_file = pl.Series(list(map(documents.is_held_out, files["path"]))) & (len(files) >= documents.LEAST_FILES)
    return files.with_columns(by_family=enough, held_out=pl.when(enough).then(by_family).otherwise(by_file))


def starter_files(snapshot: Snapshot) -> pl.DataFrame:
    """Python's own tests are most of its standard library, and not every machine has them."""
    files = base_files(snapshot)
    return files.filter(~pl.col("path").str.contains(TESTS))


def repository_files(snapshot: Snapshot) -> pl.DataFrame:
    return within(snapshot.scan(), _REPOSITORY_BYTES, _REPOSITORY_BYTES)


def seen_files(files: pl.DataFrame) -> pl.DataFrame:
    """The files that gradient steps may see. The rest must be enough to judge the result on."""
    held_out = pl.Series(map(documents.is_held_out, files["path"]), dtype=pl.Boolean)
    lines = files.filter(held_out)["text"].str.count_matches("\n").sum()
    if len(files) < documents.LEAST_FILES or lines < _FEWEST_HELD_OUT_LINES:
        raise TooLittleData("There is too little code to hold some out.")
    return files.filter(~held_out)
