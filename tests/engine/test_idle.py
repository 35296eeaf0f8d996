"""Work between requests."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.engine import Engine, Switches
from stenocode.engine.idle import Turns
from stenocode.engine.interruption import Interrupted, give_way, idle_options
from stenocode.engine.model import Model
from stenocode.training.backbone.export import export_backbone
from tests import projects

TEXT = projects.made_up("py", "unseen", parts=8)
LINE = "        return self.request.size()"


@pytest.fixture
def engine(trained_home):
    return Engine(trained_home / "models/steno-base/1", Switches(cascade=False))


@pytest.fixture
def read(engine, monkeypatch):
    """The pieces that requests have had to wait for."""
    network, found = engine.model.backbone.network, []
    run = network.run
    monkeypatch.setattr(
        network, "run", lambda pieces, *rest: found.extend(pieces * (not idle_options())) or run(pieces, *rest)
    )
    monkeypatch.setattr("stenocode.engine.idle._MOST_SECONDS", 600)
    return found


def test_a_key_that_follows_the_suggestion_costs_no_pass(engine, read):
    before = TEXT + "\n    def size(self):\n        ret"
    offer = engine.suggest(before)
    engine.turns.wait()
    assert read and offer.text.startswith("urn")
    read.clear()
    engine.suggest(before + "u")
    engine.turns.wait()
    engine.suggest(before + offer.text)
    assert read == []


def test_the_context_is_read_before_the_first_request(engine, read):
    engine.prepare(TEXT)
    engine.turns.wait()
    engine.suggest(TEXT + "x")
    assert 0 < len(read) < 30


def test_a_request_interrupts_idle_work_and_none_is_left_afterwards(engine, read):
    others, started, ended = set(threading.enumerate()), threading.Event(), []

    def endless():
        started.set()
        try:
            while True:
                give_way()
        except Interrupted:
            ended.append(True)

    with engine.turns.request():
        engine.turns.afterwards("complete", endless)
    started.wait()
    assert engine.complete(TEXT + "x = self.") and ended
    engine.turns.wait()
    assert not any(thread.name == "steno-idle" and thread.is_alive() for thread in set(threading.enumerate()) - others)


def test_nothing_cached_is_used_for_text_that_has_changed(engine, trained_home):
    fresh = Engine(Model.load(trained_home / "models/steno-base/1"), Switches(backbone=False))
    engine.switches = fresh.switches
    for name in ("wombat", "quokka", "wombat"):
        above, below = f"{name}_total = 1\nprint({name}_total)\n", f"\ndef {name}_count():\n    pass\n"
        engine.learn("other", f"emu.{name}_weight()\n" * 3, "python")
        assert engine.suggest(above + "print(").text.startswith(f"{name}_total")
        assert engine.suggest("emu.").text.startswith(f"{name}_weight")
        assert engine.complete("x = " + name[0], after=below)[0].text == f"{name}_count"
        assert engine.preview(f"pr({name[0]}t", before=above).text.startswith(f"print({name}_total")


def test_threads_get_the_answers_of_an_engine_that_works_alone(engine, trained_home, tiny_weights, tmp_path):
    export_backbone(tiny_weights, tmp_path, quantize=False)  # With int8, rounding could swap close candidates.
    alone, shared = (Engine(replace(engine.model, backbone=Backbone(tmp_path)), engine.switches) for _ in range(2))
    shared.turns = Turns(works_ahead=True)
    befores = [TEXT[:cut].rpartition("\n")[0] + "\n" + LINE[:size] for cut in (500, 700) for size in range(8, 24)]
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda before: shared.suggest(before, threshold=0), befores))
    wanted = [alone.suggest(before, threshold=0) for before in befores]
    assert any(found) and [each and each.text for each in found] == [each and each.text for each in wanted]


def test_a_program_ends_cleanly_during_idle_work(model_home):
    script = f"import stenocode, time; e = stenocode.load(); e.prepare({TEXT * 20!r}[:60000]); time.sleep(0.02)"
    done = subprocess.run([sys.executable, "-"], input=script, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_twin_shares_the_bundle_and_not_the_open_files(engine):
    engine.learn("other", "quokka_count = 1\n", "python")
    twin = engine.twin()
    assert twin.model.backbone is engine.model.backbone and twin.turns is engine.turns
    assert ["quokka_count" in repr(each.complete("x = quok")) for each in (engine, twin)] == [True, False]
