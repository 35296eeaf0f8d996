import shutil
from functools import partial

import pytest

import stenocode
from stenocode import StenoError, storage
from stenocode.corpus.build import build
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.cases import Sample
from stenocode.engine.bundle import Model
from stenocode.engine.ranker import Ranker
from stenocode.registry import contest, freshness, lineage, release, retention, shelf, versions
from stenocode.training import assembly
from tests import projects


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(assembly, "_PERSONAL_SAMPLE", Sample(2, 2, 0, ("letters",)))
    monkeypatch.setattr(contest, "_PERSONAL_SAMPLE", Sample(10, 40, 0, ("shorthand",)))
    monkeypatch.setattr(contest, "_BASE_SAMPLE", Sample(10, 40, 0, ("shorthand",)))


@pytest.fixture
def shop(tmp_path):
    return projects.write_made_up(tmp_path / "shop", ["py"], 14, seed=5)


@pytest.fixture
def spoiled(variant, monkeypatch):
    """A base that loads and answers, but that this process ranks backwards."""
    folder, load = variant(lambda folder: (folder / "rankers" / "backwards").touch()), Ranker.load

    class Backwards:
        def __init__(self, ranker):
            self.probabilities = lambda features: (1 - ranker.probabilities(features)) / len(features)

    def loaded(path):
        return Backwards(load(path)) if path.with_name("backwards").exists() else load(path)

    monkeypatch.setattr(Ranker, "load", loaded)
    return folder


def personalize(source, base):
    """The steps of the flow."""
    snapshot, name = build([source]), shelf.name_for(source)
    tags = freshness.personal_tags(snapshot, str(source), base, SetRule())
    if result := freshness.unchanged(name, tags):
        return result
    with storage.scratch(name) as folder:
        freshness.build_personal(snapshot, name, base, SetRule(), folder)
        return release.release(folder, tags, partial(contest.personal, snapshot))


def test_a_refresh_is_not_beaten_by_the_champions_memory(base, variant, shop):
    first = personalize(shop, base)
    assert first["status"] == "promoted" and first["comparison"] is None
    again = personalize(shop, base)
    assert (again["status"], again["version"]) == ("unchanged", 1) and again.keys() == first.keys()
    assert freshness.behind_base() == []

    other = variant(lambda folder: (folder / "rankers" / "note").touch())
    versions.promote(shelf.BASE, versions.register(shelf.BASE, other), other, checked=True)
    assert freshness.behind_base() == [str(shop)]
    second = personalize(shop, other)
    assert (second["status"], second["version"]) == ("promoted", 2) and second["comparison"]["gain"]["value"] == 0

    versions.rollback(first["name"])
    assert "rolled back" in personalize(shop, other)["message"] and shelf.find(shop).name == "1"


def test_a_worse_version_is_registered_once_and_not_promoted(base, spoiled, shop):
    personalize(shop, base)
    result = personalize(shop, spoiled)
    assert (result["status"], result["version"]) == ("rejected", 1) and result["comparison"]["gain"]["high"] < 0
    assert personalize(shop, spoiled)["status"] == "unchanged"
    assert [row["champion"] for row in versions.listing() if row["name"] == result["name"]] == [True, False]


@pytest.mark.parametrize("known", [True, False])
def test_bases_are_compared_on_code_that_neither_has_counted(base, spoiled, variant, tmp_path, known):
    snapshot = build([projects.write_made_up(tmp_path / "code", ["py"], 40, seed=7)])
    files, champion = assembly.base_files(snapshot), variant()
    if known:
        lineage.amend(champion, sources=lineage.describe(snapshot)["sources"])
    verdict = contest.base(snapshot, files, spoiled, champion)
    assert verdict.is_worse and ("counts of both left out" in verdict.method) == known
    assert not contest.base(snapshot, files, base, champion).is_worse


def test_a_tuned_backbone_outlives_a_push(base, shop):
    name = personalize(shop, base)["name"]
    tuned = shutil.copytree(shelf.find(shop), shop.with_name("tuned"), ignore=shutil.ignore_patterns(shelf.RECEIPT))
    (tuned / "backbone" / "mark").write_text("tuned")
    lineage.amend(tuned, fine_tuning={"won": True})
    release.release(tuned, {versions.BASE: freshness.champion_tags(name)[versions.BASE]})
    (shop / "new.py").write_text("def feed_the_okapi():\n    return 1\n")
    result = personalize(shop, base)
    assert result["version"] == 3 and result["comparison"]["gain"] is None
    assert freshness.is_tuned(shelf.find(shop)) and (shelf.find(shop) / "backbone" / "mark").exists()
    assert "feed_the_okapi" in Model.load(shelf.find(shop)).knowledge["python"].tables["repository"].vocabulary


def test_removing_a_repository_leaves_none_of_its_names(base, shop, tmp_path, steno_home):
    for index in range(14):
        with (shop / f"part{index}.py").open("a") as file:
            file.write("numbat_ledger = 1\n")
    other = projects.write_made_up(tmp_path / "other", ["py"], 2, seed=9)
    personalize(other, base)
    name = personalize(shop, base)["name"]
    build([shop, other])
    assert retention.remove(str(shop)) == {"name": name, "versions": [1], "in_base": False}
    files = [path for path in steno_home.rglob("*") if path.is_file()]
    assert not [path for path in files if b"numbat_ledger" in path.read_bytes()]
    assert not [path for path in files if name.removeprefix(shelf.PERSONAL) in str(path) and path.suffix != ".lock"]
    assert len(list(steno_home.glob("corpus/snapshots/*"))) == 1
    assert stenocode.load(shop).version == "steno-base/1" and personalize(other, base)["status"] == "unchanged"
    with pytest.raises(StenoError, match="Nothing was learned"):
        retention.remove(str(shop))


def test_a_base_is_not_replaced_while_most_of_its_sources_are_down(variant, shop, tmp_path):
    small, champion = projects.write_made_up(tmp_path / "small", ["py"], 2), variant()
    lineage.amend(champion, sources=lineage.describe(build([shop, small]))["sources"])
    versions.promote(shelf.BASE, versions.register(shelf.BASE, champion), champion, checked=True)
    shutil.rmtree(shop)
    freshness.refuse_outage(build([small]))
    with pytest.raises(StenoError, match="could not be read"):
        freshness.refuse_outage(build([shop, small]))
