"""What MLflow is told of a typing model: where it came from, and how good it is."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from stenocode.bundles.manifest import REPORT, read_manifest
from stenocode.evaluation import headline
from stenocode.evaluation.metrics import Figure, flatten
from stenocode.evaluation.verdict import Verdict
from stenocode.registry import versions
from stenocode.registry.builds import Build, Data
from stenocode.release import stages
from stenocode.text_tables import as_markdown


class FlowRun(NamedTuple):
    id: str
    started: float  # In seconds since 1970.


def _metrics(figures: Mapping[str, Figure]) -> dict[str, float]:
    return {
        name + suffix: value
        for name, f in figures.items()
        for suffix, value in (("", f["value"]), (".low", f["low"]), (".high", f["high"]), (".n", f["n"]))
    }


def _origin(history: dict[str, Any]) -> str:
    first, *others = history["sources"]
    files = sum(each["files"] for each in history["sources"])
    where = f"{len(others) + 1:,} repositories" if others else as_markdown(first["id"])
    where += f" at commit {first['commit'][:12]}" if first["commit"] and not others else ""
    base = f", on version {history['base']['version']} of the base" if "base" in history else ""
    return f"Learned from {files:,} files of {where}{base}{', and fine-tuned' * ('fine_tuning' in history)}."


def of(bundle: Path, verdict: Verdict | None, standing: str, run: FlowRun | None) -> Build:
    manifest = read_manifest(bundle)
    history, found = manifest["lineage"], manifest["evaluation"]
    main, only = found.get("headline"), history["sources"][0] if len(history["sources"]) == 1 else {}
    figures = flatten(found["figures"]) | {key: main[key] for key in ("keys_saved", "accuracy") if main}
    if verdict and verdict.gain:
        figures["keys_saved_gain" if verdict.must_gain else "mrr_gain"] = verdict.gain
    seconds = stages.seconds(stages.build_of(bundle))
    data = [Data("corpus", "training", history["corpus_digest"])]
    data += [Data("cases", "evaluation", found["cases_digest"])] if "cases_digest" in found else []
    tags = {
        versions.REPOSITORY: only.get("id"),
        versions.COMMIT: only.get("commit"),
        versions.SOURCES: len(history["sources"]),
        versions.BASE_VERSION: history.get("base", {}).get("version"),
        versions.PREFECT_RUN: run and run.id,
        versions.HEADLINE: main and json.dumps(main),
        **{f"{each.name}_digest": each.digest for each in data},
    }
    params = {key: value for key, value in history.items() if key not in ("sources", "base")}
    return Build(
        " ".join(filter(None, [_origin(history), headline.sentence(main), standing])),
        _metrics(figures) | {f"seconds.{kind.replace(' ', '_')}": each for kind, each in seconds.items()},
        params | {"sources": len(history["sources"]), "format": manifest["format"]},
        bundle / REPORT,
        {key: str(value) for key, value in tags.items() if value},
        data,
        run.started if run else None,
    )
