import polars as pl
import pytest

from stenocode.engine.backbone.substitution import Substitution
from stenocode.engine.reader import Reader
from stenocode.languages import named
from stenocode.training.backbone import sequences, tokenizer
from stenocode.training.backbone.job import LENGTH
from tests.training import samples


def frame(rows):
    return pl.DataFrame(rows, schema=["repository", "path", "language", "text"], orient="row")


def test_languages_share_the_budget_equally_and_repositories_by_root():
    sizes = [("large", "java", 900), ("small", "java", 100), ("only", "r", 500)]
    files = frame([(name, f"{i}", language, "x" * 10) for name, language, count in sizes for i in range(count)])
    counts = dict(sequences.choose(files, 4000, 0)["repository"].value_counts().rows())
    assert all(abs(counts[name] - share) <= 1 for name, share in {"large": 150, "small": 50, "only": 200}.items())
    assert sequences.choose(files.reverse(), 4000, 0).equals(sequences.choose(files, 4000, 0))


def test_a_long_file_is_never_cut_inside_a_string():
    text = 'x = """\n' + "inside\n" * 3000 + '"""\n' + "y = 1\n" * 3000
    pieces = sequences.texts(frame([("a", "a.py", "python", text)]), Substitution(), 0)["text"]
    assert sorted("".join(pieces).splitlines()) == ["x = str0"] + ["y = 1"] * 3000 and len(pieces) > 2


def test_unmasked_text_loses_only_its_comments_and_the_text_of_its_strings():
    files = frame([("a", "a.py", "python", '# one\nx = "#"  # two\n\n  # three\ny = 25\n')])
    assert sequences.texts(files, None, 0)["text"].to_list() == ['x = "x"\n\ny = 25\n']


def test_rows_begin_at_a_line_and_miss_none():
    lines = [f"value_{index} = call({index}, '<|start|> é')" for index in range(2000)]
    vocabulary = tokenizer.train(samples.files()["text"], 600)
    rows = sequences.rows(pl.Series(["\n".join(lines)]), vocabulary, 0)
    assert rows.shape[1] == LENGTH + 1 and not rows[:, 0].any() and rows[:, 1:].all()
    seen = [line for row in rows.tolist() for line in vocabulary.decode(row).split("\n")[:-1]]
    assert seen == lines[: len(seen)] and len(seen) > 1950


@pytest.mark.parametrize("masks", [None, Substitution()])
def test_training_reads_code_as_the_engine_shows_it(masks):
    text = "import os  # Why.\n\n\n\n# A note.\ndef f(x):   \n    return x + 25\n"
    window = Reader(named("python")).read(text, "", "").window
    [trained] = sequences.texts(frame([("a", "a.py", "python", text)]), masks, 0)["text"]
    assert trained == (masks.open(window, "python").context if masks else window) and trained.count("\n") == 4
