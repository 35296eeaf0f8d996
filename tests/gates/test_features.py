import random

import polars as pl
import pytest

from stenocode.gates import features
from stenocode.gates.gate import PLAIN, Gate
from stenocode.gates.gatekeeper import Gatekeeper
from stenocode.telemetry import ingest, store
from stenocode.training.gates import dataset
from tests.gates.world import LINES, Answer, Clock, stored, work


def table(db):
    ingest.ingest(db)
    return pl.concat(dataset.features(db, "stenocode", simulated=False)).sort("at_us", "session")


def test_the_server_computes_the_values_that_training_does(monkeypatch):
    """With two editors, overlapping requests, outcomes out of order, and a clock that stalls and runs backwards."""
    work(0, 30)
    seen = {}

    class Spy(Gate):
        def triggers(self, values, shift):
            seen[event.session, event.seq] = values  # The filter's values are added to the same dictionary.
            return True

    monkeypatch.setitem(PLAIN, "spy", Spy(threshold=0.2))
    monkeypatch.setattr(dataset, "_PART_ROWS", 100)
    luck, clock, waiting = random.Random(1), Clock(), []
    keepers = [Gatekeeper(clock, gates="spy") for _ in range(2)]
    for _ in range(600):
        clock.now += luck.choice([0, 0, 0.0004, 0.3, 5, -1])
        keeper, kind = luck.choice(keepers), luck.choice(["suggest"] * 6 + ["complete"])
        known = {"explicit": kind != "suggest" or luck.random() < 0.1, "chars_per_second": luck.uniform(0, 9)}
        event = keeper.begin(kind, "\n" * luck.randrange(50) + luck.choice(LINES), ")", "python", model="m/1", **known)
        answer = Answer(luck.choice(["a", "a.b(c)", " "]), luck.choice([0.0, luck.random(), luck.random()]))
        if keeper.trigger(event) and keeper.filter(event, answer if luck.random() < 0.9 else None, 31.7):
            waiting.append((keeper, event))
        while waiting and luck.random() < 0.5:
            owner, shown = waiting.pop(luck.randrange(len(waiting)))
            owner.finish(shown, luck.choice(["accepted", "partly_accepted", "typed_through", "ignored", "cancelled"]))
    for keeper in keepers:
        keeper.close()
    with store.connect() as db:
        rows = {(row["session"], row["seq"]): row for row in table(db).to_dicts()}
    assert len(seen) > 400 and len(rows) == len(seen) + 30
    assert {frozenset(values) for values in seen.values()} == {frozenset(features.TRIGGER), frozenset(features.FILTER)}
    for key, values in seen.items():
        for name, value in values.items():
            assert rows[key][name] == (pytest.approx(value) if isinstance(value, float) else value), name


@pytest.mark.parametrize(
    ("names", "result_too"), [(features.TRIGGER, True), (features.FILTER, False)], ids=["trigger", "filter"]
)
def test_features_do_not_change_when_the_future_does(names, result_too):
    now = work(0, 80)[40].at_us
    outcome = "outcome = if(outcome = 'accepted', 'ignored', 'accepted'), inserted_chars = 99, ended_us = ended_us + 7"
    result = """probability = 0.123, latency_ms = 1, suggestion_chars = 77, suggestion_tokens = 9, suggestion_lines = 3,
        suggestion_start = 'x', suggestion_end = 'x', is_repeat = NOT is_repeat"""
    with store.connect() as db:
        before = table(db).select(names)
        db.execute(f"UPDATE events SET {outcome} WHERE at_us >= {now}")
        db.execute(f"UPDATE events SET {result} WHERE at_us >= {now + (not result_too)}")
        after = table(db).select(names)
    assert before[:41].equals(after[:41])
    assert not before[41].equals(after[41])


def test_history_is_one_persons_and_is_carried_into_their_next_session():
    work(0, 40, chance=lambda *_: 1, user="keen")
    stranger = work(1, 1, user="new")[0]
    again = work(2, 1, user="keen")[0]
    with store.connect() as db:
        rates = dict(table(db).filter(seq=1).select("session", "accept_rate").iter_rows())
    assert (rates[stranger.session], rates[again.session]) == (0.3, 43 / 50)


def test_exploration_gives_an_unbiased_picture_of_what_the_gate_hides():
    work(0, 6000, chance=lambda _, answer: answer.probability, gates="threshold", simulated_user="seeded")
    explored = stored("SELECT avg(explored::INTEGER) AS share, max(explore_probability) AS logged FROM events")[0]
    assert explored == pytest.approx({"share": 0.03, "logged": 0.03}, abs=0.007)
    with store.connect() as db:
        rows = dataset.read(db, "simulated")
    assert rows["accepted"].mean() > 0.62  # What was shown flatters the model, whose true rate is a half.
    assert (rows["accepted"] * rows["weight"]).sum() / rows["weight"].sum() == pytest.approx(0.505, abs=0.05)
