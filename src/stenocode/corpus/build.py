"""Sources in, a snapshot out."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import polars as pl

from stenocode import progress
from stenocode.corpus import repositories, shards, snapshot_writer, store, workers
from stenocode.corpus.listing import printable
from stenocode.corpus.repositories import Survey, Visit
from stenocode.corpus.snapshot import Snapshot
from stenocode.errors import StenoError, Unreachable
from stenocode.languages import TITLES
from stenocode.repos import credentials, git, identity, sources
from stenocode.repos.sources import Crawl, Skipped, Source

# Starting workers takes about a second, in which one process reads this much.
_BYTES_WORTH_PROCESSES = 20_000_000
_REMOTES_WORTH_PROCESSES = 4


def find(given: Sequence[Source], crawl: Crawl) -> tuple[list[Source], list[Skipped]]:
    on_github = [source.name for source in given if source.name.startswith("github:")]
    found: list[Source | Skipped] = [source for source in given if not source.name.startswith("github:")]
    if on_github or crawl:
        from stenocode.corpus import github

        with progress.bar("Listing repositories on GitHub"):
            found += github.find(on_github, crawl)
    unique: dict[str, Source] = {}
    for source in found:
        if isinstance(source, Source):
            unique.setdefault(source.key, source)
    return [unique[key] for key in sorted(unique)], [item for item in found if isinstance(item, Skipped)]


def _survey(jobs: Sequence[Visit], cluster: workers.Spread | None) -> Iterator[Survey | Skipped]:
    # Credentials that came in a URL stay on this machine.
    far = {job for job in jobs if job.source.is_remote and not credentials.given_with(job.source.address)}
    yield from workers.threads(repositories.survey, [job for job in jobs if job not in far])
    spread = cluster or (workers.processes if len(far) >= _REMOTES_WORTH_PROCESSES else workers.threads)
    yield from spread(repositories.survey, [job for job in jobs if job in far])


def _read(jobs: Sequence[Visit], cluster: workers.Spread | None) -> tuple[list[Survey], list[Skipped]]:
    with progress.bar("Checking repositories", len(jobs)) as advance:
        results = []
        for result in _survey(jobs, cluster):
            results.append(result)
            advance(1)
    surveys = {result.source.key: result for result in results if isinstance(result, Survey)}
    skipped = [result for result in results if isinstance(result, Skipped)]
    pending = [(survey.source, shard) for survey in surveys.values() for shard in survey.pending]
    pending.sort(key=lambda item: -item[1].size_bytes)  # Small ones last, so that the workers finish together.
    size = sum(shard.size_bytes for _, shard in pending)
    spread: Callable[..., Iterator[str | None]] = cluster or (
        workers.processes if size >= _BYTES_WORTH_PROCESSES else map
    )
    if pending:
        with progress.bar(f"Reading {size / 1e6:,.1f} MB of code", size) as advance:
            complaints = spread(shards.read, [shard for _, shard in pending])
            for (source, shard), complaint in zip(pending, complaints, strict=True):
                if complaint and surveys.pop(source.key, None):
                    skipped.append(repositories.unreadable(source, complaint))
                advance(shard.size_bytes)
    return [surveys[key] for key in sorted(surveys)], skipped


def _nothing_to_learn(surveys: Sequence[Survey], skipped: Sequence[Skipped]) -> StenoError:
    if skipped and not surveys:
        others = f" ({len(skipped) - 1} more failed too)" if len(skipped) > 1 else ""
        cause = skipped[0].message.replace(skipped[0].source, "")
        kind = Unreachable if git.may_pass(cause) else StenoError
        return kind(f"{skipped[0].message.removesuffix('.')}{others}.")
    if not surveys:
        return StenoError("GitHub has no such repositories; widen the query, or pass --any-licence.")
    tables = [path for survey in surveys for path in (*survey.parts, survey.unread)]
    reasons = {r for path in tables for r in pl.read_parquet(path, columns=["reason"], glob=False).to_series()}
    reasons -= {"unsupported"}
    cause = f" (files were dropped as: {', '.join(sorted(reasons))})" if reasons else ""
    where = printable(surveys[0].source.name) if len(surveys) == 1 else f"any of the {len(surveys)} repositories"
    return StenoError(f"There is no {TITLES} code in {where}{cause}; give a source that has some.")


def apart(source: Source, folder: Path) -> Snapshot | None:
    """A source's snapshot in a store of its own, so that an old commit never replaces the newest. None without code."""
    surveys, skipped = _read([Visit(source, folder, identity.github_api())], None)
    if skipped:
        raise StenoError(skipped[0].message)
    return snapshot_writer.assemble(surveys, [], folder) if snapshot_writer.has_code(surveys[0]) else None


def build(
    names: Sequence[str | os.PathLike[str] | Source], crawl: Crawl | None = None, cluster: workers.Spread | None = None
) -> Snapshot:
    """Read what has changed in these sources, and return their cleaned, deduplicated and split files.

    A source that cannot be read is reported and skipped. It is an error only if no code is left.
    """
    given = [each if isinstance(each, Source) else sources.named(credentials.hide(os.fspath(each))) for each in names]
    crawl = crawl or Crawl()
    if not all(source.name for source in given) or not (given or crawl):
        raise StenoError("No source was given; name a folder, a git URL or github:owner/name, or pass --github QUERY.")
    found, skipped = find(given, crawl)
    places = sorted({source.address if source.is_remote else source.key for source in given})
    request = hashlib.sha256(ascii((places, crawl)).encode()).hexdigest()[:16]
    jobs = [Visit(source, store.folder(), identity.github_api()) for source in found]
    with store.running(request, [job.folder.name for job in jobs]) as files:
        surveys, failed = _read(jobs, cluster)
        skipped = sorted((Skipped(printable(s.source), printable(s.message)) for s in skipped + failed), key=str)
        files |= {s.unread.parent.name: [path.name for path in (*s.parts, s.unread)] for s in surveys}
        if not any(map(snapshot_writer.has_code, surveys)):
            raise _nothing_to_learn(surveys, skipped)
        for skip in skipped:
            progress.say(f"Skipped: {skip.message}")
        with progress.bar("Removing duplicates"):
            snapshot = snapshot_writer.assemble(surveys, skipped, store.folder())
        store.record(request, snapshot.folder.name, files)
    return snapshot
