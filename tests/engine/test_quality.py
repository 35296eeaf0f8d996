"""Floors for the tiny model, a few points under what it reaches, and faults that they must notice."""

import shutil
from dataclasses import replace

import pytest

from stenocode.engine.engine import Engine, Switches
from stenocode.engine.model import Model
from tests.engine import quality

BACKBONE_ALONE = {"letters": 0.94, "shorthand": 0.65, "complete": 0.55}


@pytest.fixture
def bundle(trained_home):
    return trained_home / "models/steno-base/1"


@pytest.mark.parametrize(
    ("switches", "floors"),
    [
        (Switches(), quality.FLOORS),
        (Switches(cascade=False), quality.FLOORS),
        (Switches(counts=False), BACKBONE_ALONE),
    ],
    ids=["default", "backbone always", "backbone alone"],
)
def test_unseen_lines_come_out_right(bundle, switches, floors):
    assert quality.under(floors, quality.of_engine(Engine(bundle, switches))) == {}


def test_rankers_that_get_the_wrong_features_miss_the_floors(bundle):
    model = Model.load(bundle)
    shifted = {name: replace(each, names=each.names[1:] + each.names[:1]) for name, each in model.rankers.named.items()}
    reached = quality.of_engine(Engine(replace(model, rankers=replace(model.rankers, named=shifted))))
    assert quality.under(quality.FLOORS, reached).keys() == quality.FLOORS.keys()


def test_a_backbone_without_embeddings_misses_its_floor(bundle, tmp_path):
    embeddings = shutil.copytree(bundle, tmp_path / "bundle") / "backbone/embeddings.bin"
    embeddings.write_bytes(bytes(embeddings.stat().st_size))
    reached = quality.of_engine(Engine(Model.load(tmp_path / "bundle"), Switches(counts=False)))
    assert "complete" in quality.under(BACKBONE_ALONE, reached)
