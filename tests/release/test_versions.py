import shutil
import subprocess
import sys

import mlflow
import pytest

import stenocode
from stenocode import StenoError, storage
from stenocode.bundles import bundle_files
from stenocode.bundles.naming import BASE
from stenocode.registry import artifacts, checkup, tracking, versions
from stenocode.release import retention


def crown(folder, name=BASE, **tags):
    return versions.promote(name, versions.register(name, folder, tags=tags), folder, checked=True)


def numbers(name=BASE):
    return [row["version"] for row in versions.listing() if row["name"] == name]


def zero(path):
    path.write_bytes(bytes(path.stat().st_size))


def test_a_version_that_does_not_load_is_never_champion(variant):
    broken, newer = variant(lambda folder: zero(folder / "backbone/model.onnx")), variant()
    storage.write_json(newer / "manifest.json", storage.read_json(newer / "manifest.json") | {"format": 99})
    with pytest.raises(checkup.Unusable, match="Version 2 of steno-base cannot be used .*damaged"):
        versions.promote(BASE, versions.register(BASE, broken))
    with pytest.raises(checkup.TooNew, match="upgrade Stenocode"):
        versions.promote(BASE, versions.register(BASE, newer))
    assert [row["champion"] for row in versions.listing()] == [True, False, False]
    tracking.connect().set_registered_model_alias(BASE, "champion", "3")  # As a teammate with a later release does.
    with pytest.raises(checkup.TooNew):
        versions.pull(BASE)
    assert stenocode.load().version == "steno-base/1"


def test_one_changed_bit_in_the_registry_is_refused(base, steno_home):
    [weights] = steno_home.glob("mlruns/artifacts/models/*/artifacts/artifacts/bundle/backbone/weights.bin")
    data = weights.read_bytes()
    weights.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    with pytest.raises(checkup.Unusable, match="damaged in the registry"):
        versions.promote(BASE, 1)
    tracking.connect()
    with pytest.raises(StenoError, match="is damaged; download it again"):
        mlflow.pyfunc.load_model(f"models:/{BASE}@champion")


def test_a_damaged_model_is_refused_and_then_repaired_from_the_registry(variant, steno):
    weights = crown(variant()) / "backbone/weights.bin"
    sound = weights.read_bytes()
    weights.write_bytes(sound[:-1] + bytes([sound[-1] ^ 1]))
    with pytest.raises(StenoError, match="weights.bin has changed.*steno models pull"):
        stenocode.load()
    steno("models", "pull")
    assert weights.read_bytes() == sound and stenocode.load().version == "steno-base/2"


def test_keeping_none_leaves_no_earlier_version_anywhere(variant, steno, steno_home):
    crown(variant())
    steno("models", "prune", "--keep", 0)
    assert numbers() == [2] and len(list(steno_home.rglob("bundle/report.html"))) == 1
    assert [path.name for path in steno_home.glob("models/steno-base/*") if path.is_dir()] == ["2"]


def test_rollback_never_returns_to_a_version_that_was_rolled_back(variant):
    crown(variant())
    assert versions.rollback(BASE).name == "1"
    crown(variant())
    assert versions.rollback(BASE).name == "1"
    assert [row["declined"] for row in versions.listing()] == [None, "it was rolled back", "it was rolled back"]
    with pytest.raises(StenoError, match="no earlier champion"):
        versions.rollback(BASE)


def test_pruning_keeps_aliases_the_way_back_and_bases_in_use(variant, steno_home):
    bases = [variant() for _ in range(5)]
    for folder in bases:
        crown(folder)
    tracking.connect().set_registered_model_alias(BASE, "audited", "2")
    crown(variant(), "steno-repo-shop", base=bundle_files.identity(bases[1]))
    doomed = [{"name": BASE, "version": 1}, {"name": BASE, "version": 4}]
    assert retention.prune([], 1, dry_run=True) == doomed and len(numbers()) == 6
    assert retention.prune([], 1) == doomed and numbers() == [2, 3, 5, 6]
    assert len(list(steno_home.glob("mlruns/artifacts/models/*/artifacts/MLmodel"))) == 5
    assert versions.rollback(BASE).name == "5"


def test_files_of_an_interrupted_registration_go_with_the_next(variant, steno_home, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(bundle_files, "identity", lambda folder: (_ for _ in ()).throw(KeyboardInterrupt))
        versions.register(BASE, variant())
    assert versions.register(BASE, variant()) == 2
    assert len(list(steno_home.glob("mlruns/artifacts/models/*/artifacts/MLmodel"))) == 2


def test_a_moved_home_is_used_and_the_old_place_is_not(variant, steno_home, tmp_path, monkeypatch):
    folder = variant()
    versions.listing()
    monkeypatch.setenv("STENO_HOME", str(moved := shutil.move(steno_home, tmp_path / "new place")))
    client = tracking.connect()
    assert mlflow.pyfunc.load_model(f"models:/{BASE}@champion").predict([{"task": "complete", "before": "ret"}])[0]
    crown(folder)
    with artifacts.fetched(client, tracking.champion(client, BASE)) as bundle:
        assert bundle.is_relative_to(moved) and not steno_home.exists()


def test_a_database_whose_creation_was_killed_is_made_again(steno_home):
    script = "import os, sys, pathlib; from stenocode import storage; path = pathlib.Path(sys.argv[1])\n"
    script += "with storage.opening_database(path): path.write_text('half'); os._exit(9)"
    subprocess.run([sys.executable, "-c", script, path := steno_home / "a.db"])
    assert path.read_text() == "half"
    with storage.opening_database(path):
        assert path.read_text() == ""
        path.write_text("whole")
    with pytest.raises(OSError), storage.opening_database(path):
        raise OSError
    with storage.opening_database(path):
        assert path.read_text() == "whole"
