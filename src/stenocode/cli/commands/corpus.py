"""steno corpus, and the source arguments that other commands share with it."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from stenocode import orchestration
from stenocode.cli.declare import Commands, command, positive, show
from stenocode.decoding import decode
from stenocode.errors import StenoError
from stenocode.repos import credentials
from stenocode.repos.sources import Crawl
from stenocode.text_tables import columns

if TYPE_CHECKING:
    from stenocode.corpus.snapshot import Snapshot

_SOURCE_HELP = "a folder, a git repository, a git URL or github:owner/name"
_MOST_ROWS = 40


def source(text: str) -> str:
    """The argparse type of a SOURCE. Credentials in a URL move to the environment, where git's helper finds them."""
    credentials.leave_process_list()
    return credentials.hide(text)


def add_source(parser: argparse.ArgumentParser) -> None:
    """One SOURCE, as `arguments.source`."""
    parser.add_argument("source", metavar="SOURCE", type=source, help=_SOURCE_HELP)


def add_sources(parser: argparse.ArgumentParser) -> None:
    """SOURCE... and the crawl's options. Read them with `sources_from`, and `arguments.scheduler`."""
    parser.add_argument("sources", metavar="SOURCE", nargs="*", type=source, help=_SOURCE_HELP)
    add = parser.add_argument_group("more sources").add_argument
    add("--list", metavar="FILE", action="append", default=[], type=Path, help="a file with one SOURCE per line")
    add("--github", metavar="QUERY", action="append", default=[], help="the results of a GitHub repository search")
    owner_help = "every repository of a GitHub organization or user"
    add("--org", "--user", metavar="NAME", dest="owners", action="append", default=[], help=owner_help)
    add("--any-licence", "--any-license", action="store_true", help="take search results of any licence, or none")
    add("--limit", metavar="N", type=positive, help="at most N repositories from each search or owner")
    add("--scheduler", metavar="ADDRESS", help="read on the Dask cluster with this scheduler")


def sources_from(arguments: argparse.Namespace) -> tuple[list[str], Crawl]:
    """The corpus flow's first two parameters. Neither holds a token."""
    names = list(arguments.sources)
    for file in arguments.list:
        if not file.exists():
            raise StenoError(f"{file} does not exist; give --list a file with one source per line.")
        lines = (line.strip() for line in decode(file.read_bytes()).split("\n"))
        names += [credentials.hide(line) for line in lines if line and not line.startswith("#")]
    crawl = Crawl(
        queries=tuple(arguments.github),
        owners=tuple(arguments.owners),
        any_licence=arguments.any_licence,
        limit=arguments.limit,
    )
    return names, crawl


def _describe(snapshot: "Snapshot") -> str:
    from stenocode.corpus import report

    rows = [(r.source, r.family, r.split, r.files) for r in snapshot.repositories]
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in snapshot.dropped.items()) or "nothing"
    return "\n".join(
        [
            columns([("SOURCE", "FAMILY", "SPLIT", "FILES"), *rows[:_MOST_ROWS]]),
            f"... and {len(rows) - _MOST_ROWS:,} more\n" if len(rows) > _MOST_ROWS else "",
            f"Repositories: {len(rows):,} ({snapshot.read:,} new or changed), {len(snapshot.skipped):,} skipped",
            f"Kept: {snapshot.files:,} files, with {snapshot.redactions:,} possible secrets redacted",
            f"Dropped: {dropped}",
            f"Overlap: {report.overlap(snapshot)}",
            f"Report: {snapshot.report}",
        ]
    )


def _explain(arguments: argparse.Namespace, names: list[str], crawl: Crawl) -> None:
    from stenocode.corpus import build, store
    from stenocode.corpus.filters import REASONS
    from stenocode.corpus.snapshot import Snapshot

    snapshot = build.build(names, crawl) if names or crawl else Snapshot.open(store.newest_snapshot())
    if not (found := snapshot.why(arguments.why)):
        raise StenoError(f"The corpus has seen no file {arguments.why}; check the path, and name its SOURCE.")
    lines = []
    for row in found:
        verdict = f"dropped as {row['reason']}: {REASONS[row['reason']]}" if row["reason"] in REASONS else "kept"
        lines.append(f"{row['repository']}/{row['path']}: {verdict}" + f" ({row['detail']})" * bool(row["detail"]))
    show(arguments, found, "\n".join(lines))


def _run(arguments: argparse.Namespace) -> None:
    names, crawl = sources_from(arguments)
    if arguments.why:
        return _explain(arguments, names, crawl)
    orchestration.prepare()
    from stenocode.flows.corpus import corpus
    from stenocode.service import flow_runner

    snapshot = flow_runner.run(corpus, names, crawl, arguments.scheduler)
    show(arguments, snapshot.summary(), _describe(snapshot))


def register(commands: Commands) -> None:
    parser = command(commands, "corpus", "Crawl, filter, deduplicate and split repositories", _run)
    add_sources(parser)
    parser.add_argument(
        "--why", metavar="PATH", help="say what became of one file, in these sources or the last corpus"
    )
