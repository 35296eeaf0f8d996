import json

import polars as pl
import pytest

from stenocode.errors import StenoError
from stenocode.evaluation import findings, headline, metrics, rced, report
from stenocode.evaluation.verdict import Verdict


def results(*rows):
    plain = dict(
        repository="a", path="a.r", language="r", task="complete", group="", before="", typed="", truth="truth"
    )
    return pl.DataFrame([plain | dict(answer="x", probability=0.5, used_backbone=False) | row for row in rows])


def test_r_is_weighted_by_rceds_groups():
    frame = results(*[dict(group="library", rank=1)] * 9, dict(group="after =", rank=4))
    figures = metrics.summarize(frame, 0.3)["r"]["complete"]
    assert figures["mrr"]["value"] == pytest.approx((748 + 4488 / 4) / (748 + 4488))
    assert figures["recall5"]["value"] == 1 and figures["mrr"]["n"] == 10


def test_compression_is_over_stripped_lines_and_intervals_respect_files():
    rows = [
        dict(task="letters", path=f"{n // 20}", typed="    r x", truth="    return x", rank=n // 20 % 2)
        for n in range(120)
    ]
    figures = metrics.summarize(results(*rows), 0.3)["r"]["letters"]
    assert figures["compression"]["value"] == 5 / 8
    assert figures["accuracy"]["low"] < 0.2 and figures["accuracy"]["high"] > 0.8


def test_a_suggestion_must_not_stop_inside_a_word():
    assert metrics.continues("get", "get(x)") and metrics.continues("get", "get")
    assert not metrics.continues("get", "get_all()") and not metrics.continues("got", "get")


def test_code_in_the_report_is_escaped():
    found = findings.condense("Method.", results(dict(rank=0, truth="<script>alert(1)</script>", path="<b>.r")))
    page = report.html("<i>", found, {"sources": []}, {"r": ["<u>"]})
    assert "&lt;script&gt;alert(1)" in page and not any(tag in page for tag in ("<script", "<b>", "<i>", "<u>"))


def test_an_error_is_shown_as_a_difference():
    found = findings.condense("Method.", results(dict(task="letters", rank=0, truth="f(a < b)", answer="f(a < c)")))
    page = report.html("", found, {"sources": []}, {})
    assert "f(a &lt; <del>c</del>)" in page and "f(a &lt; <ins>b</ins>)" in page


@pytest.mark.parametrize("count", [29, 30])
def test_a_few_cases_are_no_result(count):
    line = dict(task="letters", typed="r x", truth="return x", answer="return x", rank=1)
    found = findings.condense("Method.", results(*[line] * count))
    for shown in (report.text(found), report.html("", found, {"sources": []}, {})):
        assert ("saves 56%" in shown) == ("100.0%" in shown) == ("too few cases" not in shown) == (count == 30)


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(0.01, 0.03, "is better than"), (-0.01, 0.03, "neither"), (-0.03, -0.01, "is worse than")],
)
def test_a_version_is_better_only_if_its_whole_interval_says_so(low, high, words):
    gain = {"value": (low + high) / 2, "low": low, "high": high, "n": 200}
    assert words in headline.standing(Verdict("", gain), 4)


def test_rced_events(tmp_path):
    event = dict(
        url="u", before_cursor="x <- me", after_cursor="an(y)", after_cursor_token="mean", group="g", prefix="prefix"
    )
    lines = [json.dumps(event), "", json.dumps(event | {"before_cursor": "x <- ", "prefix": "full"})]
    (tmp_path / "e.jsonl").write_bytes("\r\n".join(lines).encode("utf-16"))
    assert rced.read(tmp_path / "e.jsonl").select("before", "typed", "truth").rows() == [
        ("x <- ", "me", "mean"),
        ("x <- ", "", "mean"),
    ]
    (tmp_path / "e.jsonl").write_text(lines[0] + '\n{"url": 1}')
    with pytest.raises(StenoError, match="Line 2 .* 'before_cursor'"):
        rced.read(tmp_path / "e.jsonl")
