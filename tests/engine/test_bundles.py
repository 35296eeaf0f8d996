"""A stored bundle gives its answers whatever has been added to the engine since, or says why it cannot."""

import json
import shutil

import numpy as np
import pytest

from stenocode import StenoError, storage
from stenocode.bundles.manifest import read_manifest, write_manifest
from stenocode.engine.backbone import tokenizer
from stenocode.engine.engine import Engine, Switches
from stenocode.engine.model import RANKERS, SHIPPED, Model, Rankers, computed
from stenocode.engine.ranking import feature_names
from stenocode.engine.ranking.features import Features
from stenocode.engine.ranking.ranker import Ranker
from stenocode.languages import LANGUAGES
from stenocode.training.backbone.export import export_backbone

ABOVE = "class Store:\n    def size(self, total, request):\n"


@pytest.fixture
def bundle(model_home):
    return model_home / "models/steno-base/1"


def answers(folder):
    write_manifest(folder, storage.read_json(folder / "manifest.json"))
    engine = Engine(folder, Switches(cascade=False))
    return [
        engine.expand("        re to + re", before=ABOVE, mode="shorthand"),
        engine.expand("        ret tot+len(req", before=ABOVE, mode="free"),
        engine.complete(ABOVE + "        return t"),
        engine.suggest(ABOVE + "        ret", threshold=0),
    ]


def test_the_listed_features_are_those_that_the_decoders_give(bundle, monkeypatch):
    given, probabilities = set(), Ranker.probabilities
    monkeypatch.setattr(Ranker, "probabilities", lambda *each: given.add(each[1].names) or probabilities(*each))
    answers(bundle)
    assert set(map(frozenset, given)) == {frozenset(computed(name)) for name in RANKERS}
    assert {ranker.names for ranker in Model.load(bundle).rankers.named.values()} == given
    assert all(set(names) <= computed(name) for name, names in feature_names.FORMAT_1.items())


def test_the_shipped_rankers_are_small_and_hold_only_numbers():
    files = [path for path in SHIPPED.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 250_000
    assert {path.name for path in files if path.suffix not in (".npy", ".npz")} == {"features.json"}
    for path in (path for path in files if path.suffix == ".npz"):
        with np.load(path) as arrays:
            assert all(np.issubdtype(array.dtype, np.number) for array in arrays.values())
    assert Rankers.load().spacing.usual.keys() == LANGUAGES.keys()


def test_added_and_reordered_features_change_no_answer(bundle, monkeypatch):
    before, of = answers(bundle), Features.of

    def later(rows, columns):
        first, *others = columns.items()
        return of(rows, dict([first, (f"added before {others[0][0]}", np.arange(rows)), *reversed(others)]))

    monkeypatch.setattr(Features, "of", later)
    assert answers(bundle) == before


def test_a_bundle_that_needs_an_unknown_feature_is_refused(bundle):
    listed = bundle / "rankers/line/features.json"
    storage.write_json(listed, [*storage.read_json(listed)[:-1], "phase_of_the_moon"])
    with pytest.raises(StenoError, match="needs the feature 'phase_of_the_moon'.*upgrade"):
        answers(bundle)


def test_older_releases_refuse_a_new_bundle(bundle):
    assert read_manifest(bundle)["format"] > 1


def test_a_language_that_the_bundle_never_had_is_served_without_counts(bundle):
    before = answers(bundle)
    shutil.rmtree(bundle / "languages/java")
    with pytest.raises(StenoError, match="damaged"):  # Its manifest says that it had it.
        Engine(bundle)
    assert answers(bundle) == before
    engine = Engine(bundle)
    assert not engine.knowledge("java").tables
    assert "okapiCount" in [each.text for each in engine.complete("int okapiCount = 1;\nint b = oka", "java")]


@pytest.mark.parametrize("left", ["padding", "truncation", "dropout"])
def test_settings_left_in_a_tokenizer_change_nothing(bundle, tiny_weights, tmp_path, left):
    before, source = answers(bundle), shutil.copytree(tiny_weights, tmp_path / "source")
    stored = tokenizer.load(source)
    if left == "padding":
        stored.enable_padding(length=64, direction="left", pad_id=70)
    elif left == "truncation":
        stored.enable_truncation(3)
    spec = json.loads(stored.to_str())
    spec["model"]["dropout"] = 0.5 if left == "dropout" else None
    storage.write_json(source / tokenizer.FILE, spec)
    shutil.rmtree(bundle / "backbone")
    export_backbone(source, bundle / "backbone")
    assert answers(bundle) == before
