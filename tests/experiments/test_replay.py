import json
from pathlib import Path

import polars as pl

import stenocode.languages
from stenocode.cli.main import main
from stenocode.experiments import replay
from stenocode.experiments.replay_typist import Typist
from tests.gates.world import stored

TEXT = "def area(width, height):\n\n    result = width * height\n    return result\n" * 6


def files():
    return pl.DataFrame({"language": ["python"], "text": [TEXT]})


class Page:
    """An editor whose suggestion is always the next eight characters, or those with a wrong ending."""

    def __init__(self, wanted, ending):
        self.wanted, self.ending, self.text, self.taken = wanted, ending, "", 0

    def advance(self, seconds):
        assert seconds >= 0

    def suggest(self):
        self.offer = self.wanted[len(self.text) :][:8] + self.ending
        return self.offer

    def accept(self, characters=None):
        self.text += self.offer[:characters]
        self.taken += len(self.offer[:characters])

    def type(self, text):
        self.text += text

    def backspace(self, count):
        self.text = self.text[:-count]

    def dismiss(self):
        pass


def test_passages_are_real_text_that_follows_what_is_above():
    passages = replay.passages(files(), 2000, "seed")
    assert all((TEXT + "\n").startswith(passage.above + passage.text) for passage in passages)
    assert passages == replay.passages(files(), 2000, "seed") != replay.passages(files(), 2000, "other")


def test_the_typist_always_ends_with_the_text_and_takes_more_of_better_suggestions():
    taken = dict.fromkeys(["", "!"], 0)
    for ending in taken:
        for passage in replay.passages(files(), 3000, "seed"):
            Typist("ann").type(page := Page(passage.text, ending), page, passage)
            assert page.text == passage.text
            taken[ending] += page.taken
    assert taken[""] > taken["!"] > 0


def test_a_replay_through_the_real_server(model_home, capsys):
    source = Path(stenocode.languages.__file__).parent
    assert main(["gates", "replay", str(source), "--typists", "2", "--characters", "120", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["simulated"]
    events = stored()
    assert {(event["simulated"], event["gate"]) for event in events} == {(True, "none")}
    assert {event["user"] for event in events} == {"sim-0-0", "sim-0-1"}
    assert sum(event["generated"] for event in events) > 30
    assert sum(event["typed_chars"] + event["inserted_chars"] for event in events) > 200
