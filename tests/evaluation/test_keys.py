from types import SimpleNamespace

import polars as pl
import pytest

from stenocode.datasets.added_lines import AddedLine
from stenocode.datasets.code_lines import code_rows
from stenocode.evaluation import keys, readers
from stenocode.languages import named


@pytest.mark.parametrize(
    ("answer", "rank", "cost"),
    [
        ("return self.size()", 1, 0),
        ("return self.sort()", 3, 2),
        ("return self.sort()", 4, 3 + len("size")),
        ("raise self.size(", 0, 3 + len("return") + 3 + len(")")),
        ("return self.size() + 1", 0, 3),
    ],
)
def test_what_a_repair_costs(answer, rank, cost):
    assert keys.repair(f"    {answer}", "    return self.size()", rank) == cost


def test_keys_saved_are_what_was_typed_less_minus_repairs_and_may_be_negative():
    rows = [
        ("  r x", "  return x", "  return x", 1, 0.9),
        ("a=b", "a = b", "a=b", 0, 0.8),
        ("pass", "pass", "pass", 1, 1.0),
    ]
    results = pl.DataFrame(rows, schema=["typed", "truth", "answer", "rank", "probability"], orient="row")
    results = results.with_columns(repository=pl.lit("a"), path=pl.lit("a.py"))
    figures = {name: figure["value"] for name, figure in keys.of_expansions(results).items()}
    expected = {"accuracy": 2 / 3, "top3": 2 / 3, "wrong_and_sure": 1 / 3, "looks_per_line": (1 + 3 + 0) / 3}
    assert figures == pytest.approx(expected | {"typed_less": 7 / 20, "lost_to_repairs": 8 / 20, "keys_saved": -1 / 20})
    assert keys.of_expansions(results)["keys_saved"]["low"] < -1 / 20


def added(text):
    (row,) = code_rows(whole := f"# above\n{text}\n# below", named("python"))
    return AddedLine("", "a.py", "python", whole, row, frozenset({0, 2}))


def test_a_reader_takes_only_suggestions_that_are_right_throughout():
    offers = {"  r": "eturn", "  return ": "tot", "  return t": "otal + 2", "  return to": "tal + 1"}

    def suggest(before, language, after, path):
        assert (after, path) == ("\n# below", "a.py")
        return SimpleNamespace(text=text) if (text := offers.get(before.removeprefix("# above\n"))) else None

    pressed = ["r", "take", " ", "t", "o", "take", "Enter"]
    found = readers.with_suggestions(SimpleNamespace(suggest=suggest), added("  return total + 1"))
    assert found == (len(pressed), len(offers), False)


def test_a_previewer_takes_what_spares_keys_and_pays_for_repairs():
    offers = {"  t": "  tally", "  to": "  total = add(", "  total = add(a": "  total = add(a,"}
    engine = SimpleNamespace(
        preview=lambda typed, *_, path: SimpleNamespace(text=offers[typed]) if typed in offers else None,
        expand=lambda typed, *_, path: [SimpleNamespace(text=f"{typed[:-1]} {end})") for end in "cb"],
    )
    pressed = ["t", "o", "take", "a", ",", "b", "expand", "next"]
    found = readers.with_previews(engine, added("  total = add(a, b)"), lambda word: False)
    assert found == (len(pressed), len(offers) + 1, False)
