"""`steno evaluate`: measuring a registered model on other code."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from stenocode import progress, settings, storage
from stenocode.bundles.lineage import learned_from
from stenocode.bundles.manifest import read_manifest
from stenocode.corpus import build
from stenocode.corpus.snapshot import Snapshot
from stenocode.datasets import documents
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.engine.engine import Engine
from stenocode.engine.model import Model
from stenocode.errors import StenoError
from stenocode.evaluation import findings, rced, report, retyping, retyping_report
from stenocode.evaluation.findings import Findings
from stenocode.evaluation.trials import Trial, answer, is_in_corpus, personal_trial, without

_TIMED_REQUESTS = 120


@dataclass(frozen=True)
class Request:
    sources: list[str]
    bundle: Path
    version: int
    sample: Sample
    personal: bool = False
    commits: int | None = None  # To retype, in place of lines of the newest files.


def _personal_trials(
    model: Model, files: list[documents.Document], sample: Sample, rule: SetRule, in_corpus: bool
) -> Iterator[tuple[Trial, Sample]]:
    """Each repository gets an equal share of its main language's sample."""
    mains = {}
    for name, own in documents.grouped(files, "repository").items():
        mains[name] = max(
            documents.grouped(own, "language").values(), key=lambda each: sum(len(d.symbols) for d in each)
        )
    for own in mains.values():
        peers = sum(other[0].language == own[0].language for other in mains.values())
        yield personal_trial(model, own, rule, in_corpus), sample.scaled(1 / peers)


def _on_code(request: Request, snapshot: Snapshot, lineage: dict[str, Any], folder: Path) -> Findings:
    with progress.bar("Reading the code"):
        files = documents.lex(snapshot.scan().collect())
    model, in_corpus = Model.load(request.bundle, refreshed=request.personal), is_in_corpus(snapshot, request.bundle)
    is_its_own = "base" in lineage and learned_from(lineage, snapshot)
    if is_its_own and lineage.get("fine_tuning"):
        raise StenoError("This model was fine-tuned on that code; see its own report, or leave out --repo.")
    if request.personal or is_its_own:
        # A personal model knows all its files, so it is measured as it was built: counted again from 80% of them.
        trials = _personal_trials(model, files, request.sample, SetRule(**lineage["abbreviations"]), in_corpus)
        return findings.measure(findings.PERSONAL + findings.SEEN * in_corpus, trials, _TIMED_REQUESTS, folder)
    trial, method = Trial(without(model, *["corpus"] * in_corpus), files), findings.SEEN if in_corpus else findings.BASE
    return findings.measure(method.strip(), [(trial, request.sample)], _TIMED_REQUESTS, folder)


def evaluate(request: Request) -> dict[str, Any]:
    manifest = read_manifest(request.bundle)
    folder = settings.home() / "reports" / f"evaluation-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    lineage, events = manifest["lineage"], list(filter(rced.is_events, request.sources))
    version = f"{manifest['name']}/{request.version}"
    if events and (len(events) < len(request.sources) or request.commits):
        raise StenoError("RCED events and repositories are measured differently; evaluate them one kind at a time.")
    if request.commits:
        found = retyping.measure(request.sources, request.commits, request.bundle, request.sample, folder)
        page = retyping_report.html(f"Commits retyped with {version}", found)
    else:
        if events:
            cases = pl.concat([rced.read(Path(name)) for name in events])
            found = findings.condense(rced.METHOD, answer(Engine(Model.load(request.bundle)), cases))
        else:
            found = _on_code(request, build.build(request.sources), lineage, folder)
        page = report.html(f"Evaluation of {version}", found, lineage, {})
    storage.write_text(folder / "report.html", page)
    return {"model": version, "evaluation": found, "report": str(folder / "report.html")}
