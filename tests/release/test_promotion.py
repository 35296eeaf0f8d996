"""Which version becomes the champion."""

import shutil
from pathlib import Path

import pytest

import stenocode
from stenocode import StenoError
from stenocode.bundles import bundle_files, lineage, local_models, naming
from stenocode.bundles.manifest import read_manifest, write_manifest
from stenocode.corpus.build import build
from stenocode.engine.ranking.ranker import Ranker
from stenocode.evaluation.verdict import Verdict
from stenocode.registry import versions
from stenocode.release import base as base_stages
from stenocode.release import comparison, freshness, losses
from tests import projects
from tests.corpus.repos import commit, stored, write
from tests.release import helpers
from tests.release.helpers import defining, known

pytestmark = pytest.mark.usefixtures("on_prefect_server")


@pytest.fixture
def shop(tmp_path):
    return helpers.shop(tmp_path / "shop", "zoo_first")


@pytest.fixture
def spoiled(variant, monkeypatch):
    """A base that loads and answers, but that this process ranks backwards."""
    folder, load = variant(lambda folder: (folder / "rankers" / "backwards").touch()), Ranker.load

    class Backwards:
        def __init__(self, ranker):
            self.names = ranker.names
            self.probabilities = lambda features: (1 - (chances := ranker.probabilities(features))) / len(chances)

    def loaded(path, *more):
        return Backwards(load(path, *more)) if path.with_name("backwards").exists() else load(path, *more)

    monkeypatch.setattr(Ranker, "load", loaded)
    return folder


def crown(folder, name=naming.BASE, **tags):
    return versions.promote(name, versions.register(name, folder, tags=tags), folder, checked=True)


def amend(folder, **facts):
    manifest = read_manifest(folder)
    write_manifest(folder, manifest | {"lineage": manifest["lineage"] | facts})


def outcome(result):
    return result["status"], result["version"]


def findings(steno, status):
    return [row for row in steno("doctor", status=status) if row["subject"] == "registry" and row["level"] != "ok"]


def test_a_refresh_is_not_beaten_by_the_champions_memory(variant, shop, steno):
    first = steno("personalize", shop)
    assert first["status"] == "promoted" and first["comparison"] is None
    again = steno("personalize", shop)
    assert outcome(again) == ("unchanged", 1) and again.keys() == first.keys()
    assert freshness.behind_base() == []

    crown(variant(lambda folder: (folder / "rankers" / "note").touch()))
    assert freshness.behind_base() == [str(shop)]
    second = steno("personalize", shop)
    assert outcome(second) == ("promoted", 2) and second["comparison"]["gain"]["value"] == 0


def test_a_rollback_holds_until_the_code_changes(variant, shop, steno, monkeypatch):
    name = steno("personalize", shop)["name"]
    steno("personalize", commit(shop, defining("zoo_regretted")))
    steno("models", "rollback", name)
    crown(variant())
    monkeypatch.setattr(lineage, "code_version", lambda: "a later release")
    result = steno("personalize", commit(shop, {"README.md": "No code."}))
    assert outcome(result) == ("unchanged", 1) and "rolled back" in result["message"]
    assert freshness.behind_base() == []
    assert outcome(steno("personalize", commit(shop, defining("zoo_mended")))) == ("promoted", 3)


@pytest.mark.parametrize("content", [None, "x = {}\n"], ids=["deleted", "emptied"])
def test_a_build_that_lost_most_of_its_code_is_held(base, shop, steno, content):
    name = steno("personalize", shop)["name"]
    steno("personalize", commit(shop, defining("zoo_second")))
    steno("models", "rollback", name)
    gone = {path.name: content and content.format(path.stem) for path in shop.glob("part*.py")}
    result = steno("personalize", commit(shop, gone))
    assert outcome(result) == ("rejected", 1) and "it is held" in result["message"] and result["comparison"]["held"]
    assert "where the champion has" in steno("models")[-1]["declined"]
    assert outcome(steno("personalize", commit(shop, defining("zoo_third")))) == ("rejected", 1)
    [problem] = findings(steno, 1)
    assert f"steno models promote {name} 4" in problem["message"]
    steno("models", "promote", name, 4)
    assert findings(steno, 0) == []
    assert outcome(steno("personalize", commit(shop, defining("zoo_fourth")))) == ("promoted", 5)


def test_a_base_has_lost_only_what_it_was_still_asked_to_read():
    def history(request, **files):
        return {"request": request, "sources": [{"id": id, "files": count} for id, count in files.items()]}

    champion = history("the organization", big=100, small=10)
    assert losses.find(history("the organization", small=10), champion)
    assert losses.find(history("other sources", big=20, new=500), champion)
    assert not losses.find(history("other sources", small=10), champion)


def test_a_repository_that_does_worse_on_a_new_base_goes_on_learning_on_its_old_one(spoiled, shop, steno):
    steno("personalize", shop)
    crown(spoiled)
    result = steno("personalize", shop)
    assert outcome(result) == ("rejected", 1) and result["comparison"]["gain"]["high"] < 0
    assert outcome(steno("personalize", shop)) == ("unchanged", 1)
    result = steno("personalize", commit(shop, defining("zoo_second") | {"zoo_first.py": None}))
    assert outcome(result) == ("promoted", 3) and known(shop) == {"zoo_second"}
    assert not Path(result["bundle"], "rankers/backwards").exists()
    assert read_manifest(Path(result["bundle"]))["lineage"]["base"]["version"] == "1"
    [note] = findings(steno, 0)
    assert "goes on learning" in note["message"] and freshness.behind_base() == []


def test_a_push_that_comes_with_a_worse_base_is_learned_at_once(spoiled, shop, steno):
    steno("personalize", shop)
    crown(spoiled)
    assert outcome(steno("personalize", commit(shop, defining("zoo_second")))) == ("promoted", 3)
    assert [row["champion"] for row in steno("models") if row["name"] != naming.BASE] == [False, False, True]


@pytest.mark.parametrize(
    ("value", "low", "high", "passes", "passes_as_tuned"),
    [(0.001, -0.01, 0.012, True, False), (0.02, 0.004, 0.036, True, True), (-0.03, -0.05, -0.01, False, False)],
)
def test_fine_tuning_must_be_clearly_better(value, low, high, passes, passes_as_tuned):
    gain = {"value": value, "low": low, "high": high, "n": 500}
    assert [not Verdict("", gain, tuned).objection for tuned in (False, True)] == [passes, passes_as_tuned]


@pytest.mark.parametrize("known", [True, False])
def test_bases_are_compared_on_code_that_neither_has_counted(base, spoiled, variant, tmp_path, known):
    snapshot = build([projects.write_made_up(tmp_path / "code", ["py"], 40, seed=7)])
    files, champion = base_stages.select(snapshot), variant()
    if known:
        amend(champion, sources=lineage.describe(snapshot)["sources"])
    verdict = comparison.base(snapshot, files, base, spoiled, champion)
    assert verdict.is_worse and ("counts of both left out" in verdict.method) == known
    assert not comparison.base(snapshot, files, base, base, champion).is_worse


def test_a_tuned_backbone_outlives_a_push(base, shop, steno):
    name = steno("personalize", shop)["name"]
    tuned = shutil.copytree(
        local_models.find(shop), shop.with_name("tuned"), ignore=shutil.ignore_patterns(bundle_files.RECEIPT)
    )
    (tuned / "backbone" / "mark").write_text("tuned")
    amend(tuned, fine_tuning={"won": True})
    crown(tuned, name, base=freshness.champion_tags(name)[versions.BASE])
    result = steno("personalize", write(shop, defining("zoo_second")))
    assert result["version"] == 3 and result["comparison"]["gain"] is None
    assert freshness.is_tuned(local_models.find(shop)) and (local_models.find(shop) / "backbone" / "mark").exists()
    assert "zoo_second" in known(shop)


def test_every_run_prunes_and_a_members_default_never_overrules_the_operator(team, tmp_path, steno, steno_home):
    _, remote = helpers.with_remote(shop := helpers.shop(tmp_path / "shop"))
    (steno_home / "steno.toml").write_text("keep = 2")
    for index in range(4):
        helpers.git(commit(shop, defining(f"zoo_{index}")), "push", "-q", "origin", "main")
        steno("personalize", remote)
        (steno_home / "steno.toml").unlink(missing_ok=True)
    assert [row["version"] for row in steno("models") if row["name"] != naming.BASE] == [3, 4]


def test_removing_a_repository_leaves_none_of_its_names(base, shop, tmp_path, steno_home, steno):
    for path in shop.glob("part*.py"):
        path.write_text(path.read_text() + "numbat_ledger = 1\n")
    other = projects.write_made_up(tmp_path / "other", ["py"], 2, seed=9)
    steno("personalize", other)
    name = steno("personalize", shop)["name"]
    build([shop, other])
    assert b"numbat_ledger" in stored(steno_home / "corpus")
    assert steno("models", "remove", shop) == {"name": name, "versions": [1], "in_base": False}
    assert b"numbat_ledger" not in stored(steno_home)
    files = [path for path in steno_home.rglob("*") if path.is_file()]
    assert not [path for path in files if name.removeprefix(naming.PERSONAL) in str(path) and path.suffix != ".lock"]
    assert len(list(steno_home.glob("corpus/snapshots/*"))) == 1
    assert stenocode.load(shop).version == "steno-base/1" and steno("personalize", other)["status"] == "unchanged"
    assert "Nothing was learned" in steno("models", "remove", shop, status=1)


def test_a_base_is_not_replaced_while_most_of_its_sources_are_down(variant, shop, tmp_path):
    small = projects.write_made_up(tmp_path / "small", ["py"], 2)
    amend(champion := variant(), **lineage.describe(build([shop, small])))
    shutil.rmtree(shop)
    losses.refuse_outage(build([small]), champion)
    with pytest.raises(StenoError, match="could not be read"):
        losses.refuse_outage(build([shop, small]), champion)


def test_a_held_build_is_no_problem_while_the_code_is_back(base, shop, steno):
    steno("personalize", shop)
    steno("personalize", commit(shop, {path.name: None for path in shop.glob("part*.py")}))
    for is_held in (False, True):
        helpers.git(shop, "revert", "--no-edit", "HEAD")
        assert outcome(steno("personalize", shop)) == ("unchanged", 1)
        assert len(freshness.held()) == is_held


@pytest.mark.parametrize("twist", ["it is pruned", "it had other settings"])
def test_a_rollback_holds_whatever_became_of_the_version(base, shop, steno, twist):
    name = steno("personalize", shop)["name"]
    steno("personalize", commit(shop, defining("zoo_regretted")), *["--set-size", 40] * ("settings" in twist))
    steno("models", "rollback", name)
    if "pruned" in twist:
        assert len(steno("models", "prune", "--keep", 0)) == 1
    assert outcome(steno("models", "refresh", shop)[0]) == ("unchanged", 1)
    assert steno("personalize", shop, "--set-size", 30)["status"] == "promoted"
