"""A model's report, as one HTML page and as a few lines for the terminal."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from stenocode.datasets.cases import LINE_TASKS
from stenocode.evaluation import headline
from stenocode.evaluation.findings import Findings
from stenocode.evaluation.headline import LEAST_CASES, Headline
from stenocode.evaluation.metrics import Figure
from stenocode.languages import LANGUAGES
from stenocode.pages import (
    cards,
    code,
    difference,
    dot_plot,
    folded,
    lead,
    line_plot,
    page,
    paragraph,
    section,
    table,
    terms,
    with_note,
)
from stenocode.text_tables import columns

TOO_SMALL = "This code was too small to evaluate: it has too few files or lines to hold any out."
MEASURES = {
    ("hurried", "keys_saved"): "Free, hurried habit: keys saved",
    ("hurried", "accuracy"): "Free, hurried habit: exact line",
    ("hurried", "compression"): "Free, hurried habit: compression",
    ("careful", "keys_saved"): "Free, careful habit: keys saved",
    ("careful", "accuracy"): "Free, careful habit: exact line",
    ("shorthand", "keys_saved"): "Shorthand: keys saved",
    ("shorthand", "accuracy"): "Shorthand: exact line",
    ("shorthand", "top3"): "Shorthand: in the top 3",
    ("shorthand", "compression"): "Shorthand: compression",
    ("shorthand_longer", "accuracy"): "Shorthand with more letters: exact line",
    ("letters", "keys_saved"): "Letters: keys saved",
    ("letters", "accuracy"): "Letters: exact line",
    ("letters", "compression"): "Letters: compression",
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
_BESIDE_PAPERS = (
    "The papers (Poesia and Goodman, 2021; Popov and others, 2021) measured on other data, "
    "so their figures are a guide and not a like-for-like result."
)
_TERMS = {
    "Keys saved": "The share of keys not pressed, against typing each line in full. Repairs are counted: a key for "
    "each step to the right alternative, or three to reach a wrong place, plus its text.",
    "Exact line": "The first answer is the line, to the character.",
    "Compression": "How much shorter the typed line is, before any repair.",
    "Free, shorthand, letters": "The three modes. In letters mode, common words are typed as their first letter. In "
    "shorthand, any known name is shortened. In free mode, the hurried typist also leaves out capitals, spaces and "
    "the last brackets.",
    "MRR": "Mean reciprocal rank: 1 if the right answer comes first, 1/2 if second, and so on, averaged.",
    "Recall@5": "How often the right word is among the first five.",
    "Held out": "Code that the model did not learn from when it was measured.",
    "Brackets, n": "The 95% interval, from a bootstrap over files, and the number of cases. A figure from fewer than "
    f"{LEAST_CASES} cases is not shown.",
}
_REQUESTS = {"complete": "Completion", "suggest": "Suggestion"}
_LEAST_FOR_MEDIAN, _MOST_ERRORS = 10, 12


def shown(figure: Figure, style: str = ".1%") -> str:
    return f"{figure['value']:{style}} ({figure['low']:{style}} to {figure['high']:{style}}), n = {figure['n']:,}"


def _cell(figure: Figure, style: str) -> Markup:
    return with_note(*shown(figure, style).partition(" ")[::2])


def _style(task: str) -> str:
    return ".3f" if task == "complete" else ".1%"


def _languages(findings: Findings) -> dict[str, dict[tuple[str, str], Figure]]:
    """Each language's figures that have enough cases. The one with the most cases is first."""
    found = {
        language: {
            (task, measure): figure
            for task, measure in MEASURES
            if (figure := tasks.get(task, {}).get(measure)) and figure["n"] >= LEAST_CASES
        }
        for language, tasks in findings["figures"].items()
    }
    return dict(sorted(found.items(), key=lambda item: -sum(figure["n"] for figure in item[1].values())))


def _too_few(findings: Findings) -> str:
    thin = [language for language, figures in _languages(findings).items() if not figures]
    return f"There were too few cases for figures in {', '.join(thin)}." if thin else ""


def _times(findings: Findings) -> list[tuple[str, str]]:
    found = []
    for task, times in findings["latency_ms"].items():
        if (n := times["median"]["n"]) >= _LEAST_FOR_MEDIAN:
            slow = f", p95 {times['p95']['value']:.0f} ms" if n >= LEAST_CASES else ""
            found.append((task, f"median {times['median']['value']:.0f} ms{slow}, n = {n}"))
    return found


def text(findings: Findings) -> str:
    if not findings["figures"]:
        return TOO_SMALL if findings["too_small"] else str(findings["method"])
    lines = [
        (language, MEASURES[key], shown(figure, _style(key[0])))
        for language, figures in _languages(findings).items()
        for key, figure in figures.items()
    ]
    lines += [("latency", *row) for row in _times(findings)]
    examples = [
        (row["task"], row["typed"].strip(), "->", row["answer"].strip(), "(wrong)" * (row["answer"] != row["truth"]))
        for row in findings["examples"]
    ]
    method = f"{findings['method']} The typist is simulated; brackets are 95% intervals."
    parts = headline.sentence(findings.get("headline")), method, columns(examples), columns(lines), _too_few(findings)
    return "\n\n".join(filter(None, parts)) + "\n"


def _saved_plot(saved: Mapping[str, Figure], is_trend: bool = False) -> Markup:
    points = {name: (100 * f["value"], 100 * f["low"], 100 * f["high"]) for name, f in saved.items()}
    return dot_plot("Keys saved, %, with 95% intervals", points, is_trend) if points else Markup("")


def _trend(earlier: Mapping[int, Headline], now: Headline | None) -> list[Markup]:
    alike = {f"v{number}": each for number, each in earlier.items() if now and each["typist"] == now["typist"]}
    if not (now and alike):
        return []
    saved = {name: each["keys_saved"] for name, each in (alike | {"this one": now}).items()}
    note = "Each version was measured on the code of its day. Where the bars overlap, a change may be chance."
    return [section("Over versions", _saved_plot(saved, is_trend=True), paragraph(note))]


def _figures(figures: Mapping[tuple[str, str], Figure]) -> Markup:
    saved = {MEASURES[key].split(":")[0].removesuffix(" habit"): f for key, f in figures.items() if "keys_saved" in key}
    rows = [[MEASURES[key], _cell(figure, _style(key[0]))] for key, figure in figures.items()]
    return _saved_plot(saved) + table(["Measure", "Result"], rows)


def sample_errors(findings: Findings) -> Markup:
    """An error that lies in a hidden string or comment has no difference to show."""
    order = {language: at for at, language in enumerate(_languages(findings))}
    wrong = [row for row in findings["errors"] if row["answer"].strip() != row["truth"].strip()]
    wrong.sort(key=lambda row: (order.get(row["language"], 0), row["task"] not in LINE_TASKS))
    found = []
    for row in wrong:
        got, wanted = difference(row["answer"].strip(), row["truth"].strip())
        typed = {"Typed": code(row["typed"].strip())} if row["typed"].strip() else {}
        title = _REQUESTS.get(row["task"]) or f"{LINE_TASKS[row['task']].title()} mode"
        found.append((title, {"File": row["path"], **typed, "Got": got, "Wanted": wanted}))
    more = [folded(f"{len(rest)} more", cards(rest))] if (rest := found[_MOST_ERRORS:]) else []
    note = "Drawn at random from the wrong answers. Strings, comments and long numbers are hidden."
    return section("Sample errors", paragraph(note if found else "None."), cards(found[:_MOST_ERRORS]), *more)


def _details(findings: Findings) -> list[Markup]:
    groups = [
        [row["language"], row["group"] + ", prefix typed" * row["prefix"], _cell(row["mrr"], ".3f")]
        + [_cell(row["recall5"], ".3f")]
        for row in findings["groups"]
        if row["mrr"]["n"] >= LEAST_CASES
    ]
    papers = [
        [f"{MEASURES[key]}, {language}", f"{figures[key]['value']:{_style(key[0])}}", theirs]
        for key, theirs in _PAPERS.items()
        for language, figures in _languages(findings).items()
        if key in figures
    ]
    bins = {task: [(b["stated"], b["right"]) for b in each] for task, each in findings["reliability"].items()}
    bins = {task: points for task, points in bins.items() if len(points) > 1}
    coverage = [
        (100 * each["answered"]["value"], 100 * each["exact"]["value"])
        for each in findings["coverage"]
        if "exact" in each and each["exact"]["n"] >= LEAST_CASES
    ]
    perfect = {"perfect": [(0.0, 0.0), (1.0, 1.0)]} if bins else {}
    plots = [
        line_plot("Is it right as often as it says?", perfect | bins, "stated probability", "share right"),
        line_plot("Suggestions as the threshold falls", {"suggest": coverage}, "requests answered, %", "exact, %"),
    ]
    parts = {
        "Latency while typing down a file": [table(["Request", "Time"], times)] if (times := _times(findings)) else [],
        "Completion by kind of place": [table(["Language", "Place", "MRR", "Recall@5"], groups)] if groups else [],
        "Confidence": list(filter(None, plots)),
        "Beside the papers": [paragraph(_BESIDE_PAPERS), table(["", "Here", "Papers"], papers)] if papers else [],
    }
    return [folded(title, *each) for title, each in parts.items() if each]


def _results(findings: Findings, earlier: Mapping[int, Headline]) -> list[Markup]:
    languages = [(LANGUAGES[name].title, _figures(each)) for name, each in _languages(findings).items() if each]
    method = "The model sees the file above the cursor and nothing below it. The typists are simulated."
    return [
        paragraph(f"{findings['method']} {method} {_too_few(findings)}"),
        *_trend(earlier, findings.get("headline")),
        *(section(*language) for language in languages[:1]),
        *(folded(*language) for language in languages[1:]),
        sample_errors(findings),
        section("Terms", terms(_TERMS)),
    ]


def html(
    title: str,
    findings: Findings,
    lineage: dict[str, Any],
    abbreviations: dict[str, list[str]],
    standing: str = "",
    earlier: Mapping[int, Headline] | None = None,
) -> str:
    """`standing` says how it compares with the last version, and `earlier` has the figures of those before it."""
    sources = [
        [code(each["id"]), (each["commit"] or "")[:12], each["licence"] or "", each["files"]]
        for each in lineage["sources"]
    ]
    base = lineage.get("base", {})
    settings = {f"base {key}": value for key, value in base.items() if key != "sources"} | lineage
    details = {key: code(str(value)) for key, value in settings.items() if key not in ("sources", "base")}
    sets = {language: code(" ".join(words)) for language, words in abbreviations.items()}
    is_measured = bool(findings["figures"])
    verdict = f"{headline.sentence(findings.get('headline')) if is_measured else text(findings)} {standing}".strip()
    return page(
        title,
        *([lead(verdict)] if verdict else []),
        *(_results(findings, earlier or {}) if is_measured else []),
        section(
            "Details",
            *(_details(findings) if is_measured else []),
            *([folded("Words that their first letter stands for", terms(sets))] if sets else []),
            folded("Sources and settings", table(["Source", "Commit", "Licence", "Files"], sources), terms(details)),
        ),
    )
