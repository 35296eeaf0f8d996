"""The figures of retyped commits, as one HTML page and as a table for the terminal."""

from collections.abc import Iterator

from stenocode.evaluation.findings import Findings
from stenocode.evaluation.keys import SURE
from stenocode.evaluation.report import sample_errors
from stenocode.pages import page, paragraph, section, table, with_note
from stenocode.text_tables import columns

_MEASURES = {
    "keys_saved": "Keys saved",
    "typed_less": "Typed less",
    "lost_to_repairs": "Lost to repairs",
    "accuracy": "Exact",
    "top3": "In the top 3",
    "wrong_and_sure": "Wrong and sure",
    "untyped": "Taken whole",
    "looks_per_line": "Looks a line",
}
_HEADER = "Language", "Typist", "Lines", *_MEASURES.values()
_NOTE = "The typists are simulated. Figures are in percent, but for the looks, with 95% intervals."
_TYPISTS = {
    "letters": "Types the first letter of each word in the model's set",
    "shorthand": "Shortens every known name by the rule that the model was fitted on",
    "shorthand_longer": "The same, with more letters",
    "careful": "In free mode, shortens some known names in ways of its own, and types the rest as it is",
    "hurried": "Shortens more, in lower case, and leaves out spaces beside signs and the last closers",
    "letters_in_full": "Types everything, and still presses the expand key in letters mode",
    "shorthand_in_full": "Types everything, and still presses the expand key in shorthand mode",
    "free_in_full": "Types everything, and still presses the expand key in free mode",
    "reader": "Types no shorthand, reads the suggestion after every key, and takes it if all of it is right",
    "previewer": "Types as the hurried one, reads the preview after every key, and takes it if that spares keys",
}


def _rows(findings: Findings) -> Iterator[tuple[list[str], list[tuple[str, str]]]]:
    """Each row's labels, and for each measure its value and its interval."""
    for language, typists in findings["figures"].items():
        for typist, figures in typists.items():
            cells = [("", "")] * len(_MEASURES)
            for at, name in enumerate(_MEASURES):
                if figure := figures.get(name):
                    value, low, high = (
                        figure[key] * (1 if name == "looks_per_line" else 100) for key in ("value", "low", "high")
                    )
                    cells[at] = f"{value:z.1f}", f"({low:z.1f} to {high:z.1f})"
            yield [language, typist, f"{figures['keys_saved']['n']:,}"], cells


def text(findings: Findings) -> str:
    """Only the headline has its interval, so that a row fits a terminal."""
    rows = [(*labels, " ".join(cells[0]), *(value for value, _ in cells[1:])) for labels, cells in _rows(findings)]
    return f"{findings['method']} {_NOTE}\n\n{columns([_HEADER, *rows])}\n"


def html(title: str, findings: Findings) -> str:
    rows = [[*labels, *(with_note(*cell) for cell in cells)] for labels, cells in _rows(findings)]
    present = {typist for typists in findings["figures"].values() for typist in typists}
    terms = f"Keys saved is what was typed less, minus repairs. A line is wrong and sure at probability {SURE} or more."
    terms += " It is taken whole if no key was pressed but those that take an offer."
    return page(
        title,
        paragraph(f"{findings['method']} {_NOTE} {terms}"),
        section("Results", table(_HEADER, rows)),
        section("Typists", table(["Typist", "Habit"], [row for row in _TYPISTS.items() if row[0] in present])),
        sample_errors(findings),
        section("Sources", table(["Repository", "Commits"], list(findings["commits"].items()))),
    )
