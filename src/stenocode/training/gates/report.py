"""The HTML reports of a fit and of A/B tests."""

from pathlib import Path
from typing import Any

from markupsafe import Markup

from stenocode import pages, settings, storage
from stenocode.training.gates import tables

_PLOTS = {
    "generations_saved": "Generations saved",
    "symbols_change": "Change in symbols completed",
    "accept_rate": "Accept rate",
    "cancel_rate": "Cancel rate",
}


def _path(name: str) -> Path:
    return settings.home() / "reports" / f"gates-{name}"


def _table(rows: tables.Rows) -> Markup:
    return pages.table(rows[0], rows[1:])


def _plots(curves: dict[str, list[dict[str, Any]]]) -> list[Markup]:
    def points(curve: list[dict[str, Any]], name: str) -> list[tuple[float, float]]:
        pairs = [(point["false_negative_rate"], point[name]) for point in curve]
        return sorted((100 * x, 100 * y) for x, y in pairs if x is not None and y is not None)

    return [
        pages.line_plot(title, {gate: points(curve, name) for gate, curve in curves.items()}, "False negatives, %", "%")
        or pages.paragraph(f"{title}: these events do not record it.")
        for name, title in _PLOTS.items()
    ]


def write_fit(result: dict[str, Any]) -> Path:
    hybrid = result["hybrid"]
    importance = [
        pages.bar_plot(
            f"{stage.title()}: mean effect on the log-odds", dict([*result[stage]["importance"].items()][:15])
        )
        for stage in ("trigger", "filter")
    ]
    html = pages.page(
        f"Gates {result['gate']}" + (" (simulated)" if result["simulated"] else ""),
        pages.paragraph(result["message"]),
        pages.paragraph(tables.scope(result)),
        _table(tables.gates(result, intervals=True)),
        pages.paragraph(
            "Changes are relative to no gate. Brackets are 95% intervals by bootstrap over "
            f"{result['split']['resampled']}, with the fitted models held fixed. "
            "The gates are replayed over a fixed log, in which nobody reacts to them."
        ),
        *(pages.section(f"Language: {name}", *_plots(curves)) for name, curves in result["curves"].items()),
        pages.section("Feature importance", *importance),
        pages.section(
            "Hybrid",
            pages.paragraph(f"Not fitted. {hybrid['skipped']}")
            if "skipped" in hybrid
            else _table(tables.hybrid(hybrid)),
        ),
    )
    storage.write_text(_path("fit.html"), html)
    storage.write_json(_path("fit.json"), result | {"report": str(_path("fit.html"))})
    return _path("fit.html")


def last_fit() -> dict[str, Any] | None:
    return storage.read_json(_path("fit.json")) if _path("fit.json").exists() else None


def write_experiments(experiments: list[dict[str, Any]]) -> Path:
    sections = [
        pages.section(
            tables.experiment_title(found),
            _table(tables.experiment(found["metrics"]))
            if found["metrics"]
            else pages.paragraph("One arm has no events."),
        )
        for found in experiments
    ]
    note = pages.paragraph(
        "Control has the plain threshold. Generations are per 1,000 characters written, or per user where a table "
        "does not count typing. Intervals are by bootstrap over users."
    )
    storage.write_text(_path("ab.html"), pages.page("Gates: A/B tests", note, *sections))
    return _path("ab.html")
