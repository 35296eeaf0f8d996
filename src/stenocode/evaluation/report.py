"""A model's report, as one HTML page and as a few lines for the terminal."""

from typing import Any

from markupsafe import Markup

from stenocode.evaluation.findings import Findings
from stenocode.evaluation.metrics import Figure
from stenocode.pages import bar_plot, code, line_plot, page, paragraph, section, table, with_note
from stenocode.text_tables import columns

TOO_SMALL = "This code was too small to evaluate: it has too few files or lines to hold any out."
_MEASURES = {
    ("letters", "accuracy"): "Letters: exact line",
    ("letters", "compression"): "Letters: compression",
    ("shorthand", "accuracy"): "Shorthand: exact line",
    ("shorthand", "top3"): "Shorthand: in the top 3",
    ("shorthand", "compression"): "Shorthand: compression",
    ("shorthand_longer", "accuracy"): "Shorthand with more letters: exact line",
    ("careful", "accuracy"): "Free, careful habit: exact line",
    ("hurried", "accuracy"): "Free, hurried habit: exact line",
    ("hurried", "compression"): "Free, hurried habit: compression",
    ("free_in_full", "accuracy"): "Typed in full, free mode: unchanged",
    ("letters_in_full", "accuracy"): "Typed in full, letters mode: unchanged",
    ("shorthand_in_full", "accuracy"): "Typed in full, shorthand mode: unchanged",
    ("complete", "mrr"): "Completion: MRR",
    ("complete", "recall5"): "Completion: Recall@5",
    ("suggest", "answered"): "Suggest: answered",
    ("suggest", "exact"): "Suggest: exact when answered",
}
_PAPERS = {
    ("letters", "accuracy"): "Python 94.5%, Java 96.3%, JavaScript 93.1%; 91% personalized",
    ("letters", "compression"): "about 15%; 17.7% personalized",
    ("complete", "mrr"): "R 0.701; teacher 0.761",
    ("complete", "recall5"): "R 0.767; teacher 0.815",
}
_COMPARISON = (
    "The typist is simulated. Brackets hold 95% intervals, from a bootstrap over files. "
    "The papers (Poesia and Goodman, 2021; Popov and others, 2021) measured on other data, "
    "so their figures are a guide and not a like-for-like result."
)


def shown(figure: Figure, style: str = ".1%") -> str:
    return f"{figure['value']:{style}} ({figure['low']:{style}} to {figure['high']:{style}}), n = {figure['n']:,}"


def _headline(findings: Findings) -> list[tuple[tuple[str, str], list[str]]]:
    """Per measure, a cell for each language."""
    rows = []
    for task, measure in _MEASURES:
        found = [tasks.get(task, {}).get(measure) for tasks in findings["figures"].values()]
        if any(found):
            rows.append(
                ((task, measure), [shown(f, ".3f" if task == "complete" else ".1%") if f else "" for f in found])
            )
    return rows


def text(findings: Findings) -> str:
    if not findings["figures"]:
        return TOO_SMALL if findings["too_small"] else str(findings["method"])
    lines = [
        (language, _MEASURES[key], cells[index])
        for index, language in enumerate(findings["figures"])
        for key, cells in _headline(findings)
        if cells[index]
    ]
    for task, times in findings["latency_ms"].items():
        median, slow = times["median"], times["p95"]
        lines.append(
            ("latency", task, f"median {median['value']:.0f} ms, p95 {slow['value']:.0f} ms, n = {median['n']}")
        )
    examples = [
        (row["task"], row["typed"].strip(), "->", row["answer"].strip(), "(wrong)" * (row["answer"] != row["truth"]))
        for row in findings["examples"]
    ]
    method = f"{findings['method']} The typist is simulated; brackets are 95% intervals."
    return "\n\n".join(filter(None, [method, columns(examples), columns(lines)])) + "\n"


def _bars(title: str, figures: dict[str, Figure], scale: float) -> Markup:
    values = {name: figure["value"] * scale for name, figure in figures.items()}
    return bar_plot(title, values, {name: (f["low"] * scale, f["high"] * scale) for name, f in figures.items()})


def _plots(findings: Findings) -> list[Markup]:
    def across(measure: str, *tasks: str) -> dict[str, Figure]:
        by_language = findings["figures"].items()
        return {f"{name}, {task}": each[task][measure] for task in tasks for name, each in by_language if task in each}

    reliability = {task: [(b["stated"], b["right"]) for b in bins] for task, bins in findings["reliability"].items()}
    coverage = [(100 * c["answered"]["value"], 100 * c["exact"]["value"]) for c in findings["coverage"] if "exact" in c]
    return [
        _bars("Exact lines, %", across("accuracy", "letters", "shorthand"), 100),
        _bars("Completion MRR", across("mrr", "complete"), 1),
        line_plot("Reliability", {"perfect": [(0, 0), (1, 1)], **reliability}, "stated probability", "share right"),
        line_plot("Suggestions as the threshold falls", {"suggest": coverage}, "requests answered, %", "exact, %"),
    ]


def sample_errors(findings: Findings) -> Markup:
    errors = [
        [row["language"], row["task"], row["path"], *(code(row[key].strip()) for key in ("typed", "truth", "answer"))]
        for row in findings["errors"]
    ]
    return section("Sample errors", table(["Language", "Task", "File", "Typed", "Wanted", "Got"], errors))


def _results(findings: Findings) -> list[Markup]:
    if not findings["figures"]:
        return [paragraph(text(findings))]
    headline = [
        [_MEASURES[key], *(with_note(*cell.partition(" ")[::2]) for cell in cells), _PAPERS.get(key, "")]
        for key, cells in _headline(findings)
    ]
    groups = [
        [
            row["language"],
            row["group"],
            "yes" if row["prefix"] else "no",
            shown(row["mrr"], ".3f"),
            shown(row["recall5"], ".3f"),
        ]
        for row in findings["groups"]
    ]
    times = [[task, shown(t["median"], ".1f"), shown(t["p95"], ".1f")] for task, t in findings["latency_ms"].items()]
    return [
        paragraph(f"{findings['method']} The model sees the file above the cursor and nothing below it. {_COMPARISON}"),
        section("Results", table(["Measure", *findings["figures"], "Papers"], headline), *_plots(findings)),
        section("Latency while typing down a file", table(["Request", "Median, ms", "p95, ms"], times)),
        section("Completion by group", table(["Language", "Group", "Prefix typed", "MRR", "Recall@5"], groups)),
        sample_errors(findings),
    ]


def html(title: str, findings: Findings, lineage: dict[str, Any], abbreviations: dict[str, list[str]]) -> str:
    sources = [[each["id"], each["commit"] or "", each["licence"] or "", each["files"]] for each in lineage["sources"]]
    base = lineage.get("base", {})
    settings = {f"base {key}": value for key, value in base.items() if key != "sources"} | lineage
    details = [[key, code(str(value))] for key, value in settings.items() if key not in ("sources", "base")]
    sets = [[language, code(" ".join(words))] for language, words in abbreviations.items()]
    return page(
        title,
        *_results(findings),
        section("Abbreviations", table(["Language", "Words that their first letter stands for"], sets)),
        section(
            "Lineage", table(["Source", "Commit", "Licence", "Files"], sources), table(["Setting", "Value"], details)
        ),
    )
