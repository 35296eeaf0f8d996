"""The export flow: from sources to datasets for other people's tools."""

from pathlib import Path
from typing import Any

from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.export.request import TELEMETRY, Request
from stenocode.flows.declare import flow
from stenocode.repos.sources import Crawl
from stenocode.tasks import datasets, summaries
from stenocode.tasks.corpus import build_corpus
from stenocode.tasks.gates import ingest_events


@flow
def export_datasets(
    sources: list[str],
    out: Path,
    crawl: Crawl | None = None,
    request: Request | None = None,
    rule: SetRule | None = None,
    scheduler: str | None = None,
) -> dict[str, Any]:
    """Write the datasets of these sources into the folder `out`, in place of an earlier export."""
    out, request = out.expanduser().resolve(), request or Request()
    datasets.check_folder(out)
    if TELEMETRY in request.datasets:
        ingest_events()
    result = datasets.write(build_corpus(sources, crawl, scheduler), out, request, rule or SetRule())
    rows = [{"Dataset": name, "Rows": sum(splits.values())} for name, splits in result["rows"].items()]
    summaries.show(" ".join([f"The digest of {out} is {result['digest']}.", *result["warnings"]]), rows)
    return result
