"""`steno experiments`: running the papers' experiments, and showing them as tables and plots."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from markupsafe import Markup

from stenocode import layout, settings, storage
from stenocode.bundles.lineage import learned_from
from stenocode.bundles.manifest import read_manifest
from stenocode.corpus.build import build
from stenocode.datasets import selection
from stenocode.engine.model import Model
from stenocode.errors import StenoError
from stenocode.evaluation.report import shown
from stenocode.experiments import studies, training_studies
from stenocode.experiments.studies import Row, Study
from stenocode.pages import bar_plot, line_plot, page, paragraph, section, table
from stenocode.text_tables import columns
from stenocode.training.backbone.recipe import Recipe

_METHOD = (
    "The typist is simulated, and shortens the abbreviation paper's 100 words unless a row says otherwise. Brackets "
    "hold 95% intervals, from a bootstrap over files; a gain is measured on the same cases. The papers (Poesia and "
    "Goodman, 2021; Popov and others, 2021) used other data and far more training, so their figures are only a guide."
)
_ALONE = "The backbone alone orders the candidates, which it and the counts propose. Times are those of completion."
_STYLES = {"accuracy": ".1%", "compression": ".1%", "accuracy_gain": "+.1%", "mrr_gain": "+.3f"}
_STYLES |= {"median_ms": ".1f", "p95_ms": ".1f"}
_HEADINGS = {"mrr": "MRR", "recall5": "Recall@5", "mrr_gain": "MRR gain"}
_WHOLE_FILE_AT = 10


def _heading(key: str) -> str:
    return _HEADINGS.get(key, key.replace("_", " ").capitalize())


def _bars(*measures: str) -> Callable[[list[Row]], list[Markup]]:
    """A plot per measure, of the pooled rows where there are any."""

    def plots(rows: list[Row]) -> list[Markup]:
        pooled = [row for row in rows if studies.ALL in row.values()] or rows
        named = {", ".join(str(row[key]) for key in row if key in ("model", "scorer", "group")): row for row in pooled}
        if "prefix" in rows[0]:
            named = {row["group"] + (", prefix" if row["prefix"] == "yes" else ""): row for row in rows}
        found = {key: {name: row[key] for name, row in named.items() if key in row} for key in measures}
        return [
            bar_plot(
                _heading(key),
                {n: f["value"] for n, f in each.items()},
                {n: (f["low"], f["high"]) for n, f in each.items()},
            )
            for key, each in found.items()
        ]

    return plots


def _accuracy_lines(rows: list[Row], x: Callable[[Row], float], label: str) -> list[Markup]:
    series: dict[str, list[tuple[float, float]]] = {}
    for row in rows:
        series.setdefault(row["language"], []).append((x(row), 100 * row["accuracy"]["value"]))
    return [line_plot("Exact lines", series, label, "accuracy, %")]


def _context_plot(rows: list[Row]) -> list[Markup]:
    def lines(row: Row) -> float:
        return row["context_lines"] if isinstance(row["context_lines"], int) else _WHOLE_FILE_AT

    return _accuracy_lines(rows, lines, f"lines of context ({_WHOLE_FILE_AT} stands for the whole file)")


def _collision_plot(rows: list[Row]) -> list[Markup]:
    capped = [row for row in rows if row["rule"] == "paper"]
    return _accuracy_lines(capped, lambda row: 100 * row["compression"]["value"], "compression as the cap rises, %")


@dataclass(frozen=True)
class Experiment:
    title: str
    note: str
    run: Callable[[Study], Iterator[Row]]
    plots: Callable[[list[Row]], list[Markup]]


EXPERIMENTS = {
    "context": Experiment(
        "Accuracy by lines of context",
        "The paper: Python 94.5%, Java 96.3% and JavaScript 93.1%; with no context 90.8%, 94.2% and 88.0%.",
        studies.context,
        _context_plot,
    ),
    "collisions": Experiment(
        "Accuracy against compression, by collision cap",
        "The cap is the most words per letter. The net rule is Stenocode's default.",
        studies.collisions,
        _collision_plot,
    ),
    "personalization": Experiment(
        "Personalizing, per repository",
        "On held-out files. The gain is over the row above. The paper's medians: base 93.5% at 13.8% compression, "
        "new abbreviations only 75.7%, and fine-tuned 91% at 17.7%.",
        training_studies.personalization,
        _bars("accuracy", "compression"),
    ),
    "decoding": Experiment(
        "Prefix generation, substitution and early stopping",
        f"Each row adds to the row above, and its gain is over that row. {_ALONE}",
        training_studies.decoding,
        _bars("mrr", "median_ms"),
    ),
    "distillation": Experiment(
        "Teacher, plain student and distilled student",
        f"The students see the same tokens, and gains are over the plain one. {_ALONE} "
        "The paper's MRR: plain 0.676, distilled 0.701, teacher 0.761.",
        training_studies.distillation,
        _bars("mrr", "accuracy"),
    ),
    "groups": Experiment("RCED groups, with and without a prefix", "From the R files.", studies.groups, _bars("mrr")),
    "parts": Experiment(
        "Counts alone, backbone alone, and both",
        "The counts propose candidates in all three.",
        studies.parts,
        _bars("accuracy", "mrr"),
    ),
    "quantization": Experiment(
        "int8 against the unquantized backbone",
        "With the counts and rankers, as served.",
        training_studies.quantization,
        _bars("accuracy", "mrr"),
    ),
}


def _cells(rows: list[Row]) -> list[list[str]]:
    """A header and the rows."""
    keys = list(dict.fromkeys(key for row in rows for key in row))

    def cell(key: str, value: Any) -> str:
        if isinstance(value, dict):
            return shown(value, _STYLES.get(key, ".3f"))  # type: ignore[arg-type]
        return f"{value:,}" if isinstance(value, int) else str(value)

    return [list(map(_heading, keys)), *([cell(key, row.get(key, "")) for key in keys] for row in rows)]


def _section(experiment: Experiment, rows: list[Row]) -> Markup:
    if not rows:
        return section(experiment.title, paragraph("The test code has nothing that this experiment can use."))
    header, *body = _cells(rows)
    return section(experiment.title, paragraph(experiment.note), *experiment.plots(rows), table(header, body))


def text(result: dict[str, Any]) -> str:
    found = result["experiments"].items()
    tables = [f"{EXPERIMENTS[name].title}\n{columns(_cells(rows)) if rows else 'No cases.'}" for name, rows in found]
    return "\n\n".join([_METHOD, *tables, f"Report: {result['report']}"])


def reproduce(
    bundle: Path, test: list[str], training: list[str], names: Sequence[str], lines: int, events: int, student: Recipe
) -> dict[str, Any]:
    """`training` defaults to the base model's own sources. The report is written anew after each experiment."""
    manifest, snapshot = read_manifest(bundle), build(test)
    corpus = build(training or [source["source"] for source in manifest["lineage"]["sources"]])
    families = {repository.family for repository in corpus.repositories}
    if learned_from(manifest["lineage"], snapshot) or any(each.family in families for each in snapshot.repositories):
        raise StenoError("A SOURCE, or a fork of it, is among the training code; test on other repositories.")
    version, found = f"{manifest['name']}/{bundle.name}", dict[str, list[Row]]()
    report = settings.home() / "reports" / f"experiments-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}" / "report.html"
    layout.make_folder(report.parent)
    with tempfile.TemporaryDirectory(dir=report.parent, ignore_cleanup_errors=True) as scratch:
        files = selection.base_files(corpus), selection.repository_files(snapshot)
        study = Study(bundle, Model.load(bundle), *files, lines, events, student, Path(scratch))
        for name in names:
            found[name] = list(EXPERIMENTS[name].run(study))
            sections = [_section(EXPERIMENTS[each], rows) for each, rows in found.items()]
            storage.write_text(report, page(f"Experiments with {version}", paragraph(_METHOD), *sections))
    return {"model": version, "method": _METHOD, "experiments": found, "report": str(report)}
