import random

import pytest

from stenocode.engine import brackets, channel
from stenocode.engine.channel import FREE
from stenocode.engine.reader import Reader
from stenocode.languages import named


def fit(typed, word):
    return channel.fit(typed, channel.flat(typed), word, FREE)


@pytest.mark.parametrize(
    ("typed", "way"),
    [
        ("addforeignkeys", "whole"),
        ("add_f", "prefix"),
        ("afk", "initials"),
        ("addforkey", "by_parts"),
        ("aig", "scattered"),
    ],
)
def test_ways(typed, way):
    assert channel.WAYS[fit(typed, "add_foreign_keys")[1]] == way


def test_exact_initials_and_customary_forms_are_far_likelier_than_stray_letters():
    assert fit("kds", "kDiagnosticsStore")[0] > fit("kds", "kReplyHeaders")[0] + 8
    assert fit("cfg", "config")[0] > fit("cfg", "conflagration")[0] + 3


def test_slips_undo_one_key():
    assert all("task" in channel.slips(typed) for typed in ("tsak", "taak", "tassk", "tasdk"))
    assert "task" not in channel.slips("tusk")


def test_unmatched_brackets_do_not_depend_on_where_the_code_is_cut():
    rng = random.Random(0)
    for _ in range(300):
        code = ""
        for _ in range(12):
            at = rng.randint(0, len(code))
            code = code[:at] + rng.choice(["()", "[]", "{}"]) + code[at:]
        start, cut, stop = sorted(rng.choices(range(len(code) + 1), k=3))
        first, second, both = (brackets.joined("", code[a:b]) for a, b in ((start, cut), (cut, stop), (start, stop)))
        assert brackets.joined(first, second) == both and brackets.joined("", code) == ""


def test_names_of_ended_blocks_are_out_of_sight():
    above = "import os\ndef first(\n    old,\n):\n    gone = 1\ndef second(one,\n        two):\n    here = 1\n"
    seen = Reader(named("python")).read(above, "    x", "").in_sight
    assert {"os", "first", "one", "two", "here"} <= seen.keys() and not {"old", "gone"} & seen.keys()
    assert seen["here"] < seen["one"] < seen["os"]
