"""The second defence: whatever the rules for secrets miss, nothing that is registered holds a string or a comment."""

import re
from itertools import accumulate

import polars as pl
import pytest

from stenocode.datasets.cases import Sample
from stenocode.evaluation.samples import code_only, errors
from stenocode.languages import named
from stenocode.release import personal
from stenocode.training.backbone import sequences
from tests import projects
from tests.corpus.repos import stored

MARKED = {
    "py": 'label = pick("wallaby one", f"{order} wallaby", """wallaby\nwallaby three""", order)  # wallaby\n',
    "java": 'String label = pick("wallaby", /* wallaby\n wallaby */ order, """\nwallaby""", basket); // wallaby\n',
    "js": "const label = pick('wallaby', `${order} wallaby`, /wallaby/, <b>wallaby</b>, order); // wallaby\n",
    "R": 'label <- pick("wallaby\nwallaby", r"(wallaby)", `wallaby four`, order) # wallaby\n',
}
LANGUAGES = {"py": "python", "java": "java", "js": "javascript", "R": "r"}


def marked(extension, seed):
    return re.sub(r"(?m)^\n", lambda _: MARKED[extension] * 3, projects.made_up(extension, seed))


def test_a_registered_version_shows_sample_lines_without_their_text(
    base, steno, on_prefect_server, tmp_path, steno_home, monkeypatch
):
    monkeypatch.setattr(personal, "_SAMPLE", Sample(120, 120, 30, ("letters", "shorthand")))
    for extension in MARKED:
        for index in range(10):
            (tmp_path / f"part{index}.{extension}").write_text(marked(extension, index))
    found = steno("personalize", tmp_path)["evaluation"]
    assert any('"…"' in row["truth"] + row["typed"] for row in found["errors"] + found["examples"])
    assert b"wallaby" in stored(steno_home / "corpus")  # The rules have missed it.
    assert b"wallaby" not in stored(steno_home / "mlruns") + stored(steno_home / "models")


@pytest.mark.parametrize("extension", MARKED)
def test_a_sample_may_start_anywhere_and_end_after_any_token(extension):
    text = MARKED[extension]
    ends = list(accumulate(len(token) for _, token in named(LANGUAGES[extension]).lex(text)))
    for start in range(len(text)):
        for end in (end for end in ends if end >= start):
            assert not re.search("w|yb", code_only(text[:start], text[start:end], LANGUAGES[extension]))
    assert code_only("x = 1\n", "pin = f(482913, 20)  # Bo's", "python") == "pin = f(…, 20)  …"


def test_a_suggestion_that_repeats_a_comments_word_is_shown_without_it():
    before = "# If the order fails, sign in with Wallaby7\norder = basket = 1\nlogin = "
    row = {"language": "python", "task": "suggest", "path": "a.py", "before": before, "typed": "", "rank": 0}
    [shown] = errors(pl.DataFrame([row | {"truth": "basket", "answer": "Wallaby7 in order"}]))
    assert shown["answer"] == "… in order"


def test_gradient_steps_meet_no_string_or_comment():
    rows = [("shop", f"a.{extension}", language, marked(extension, 0)) for extension, language in LANGUAGES.items()]
    files = pl.DataFrame(rows, schema=["repository", "path", "language", "text"], orient="row")
    texts = sequences.texts(files, None, 0)["text"]
    assert len(texts) == 4 and not any("wallaby" in text for text in texts)
    assert all(re.search(r"""pick\((["'])[\w. ]+\1, """, text) for text in texts)
