import hashlib
import json
import re
import shutil

import duckdb
import polars as pl
import pytest
import yaml

from stenocode.corpus import splits
from stenocode.corpus.build import build
from stenocode.datasets.abbreviations import SetRule
from stenocode.datasets.export import editor_events, origins, shards, writing
from stenocode.datasets.export.request import OF_CODE, TELEMETRY, Request
from stenocode.engine.backbone.substitution import Substitution
from stenocode.errors import StenoError
from stenocode.telemetry import events, ingest, store
from tests import projects
from tests.corpus.repos import code, commit, project, stored, write

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
LEDGER = f'''def total_amount(order_lines):
    """Adds
    them up."""  or None
    token = "{SECRET}"
    return sum(order_lines) + 1000  # In cents.
'''


@pytest.fixture
def sources(tmp_path, monkeypatch):
    """Two families on the training side, and one on the test side."""
    shop = projects.write_made_up(tmp_path / "shop", projects.TEMPLATES, 3)
    folders = [
        write(shop, {"ledger.py": LEDGER, "LICENSE": "MIT License"}),
        write(tmp_path / "a|[b]", project("tools") | {"rare.py": code("rare", 900)}),
        write(tmp_path / "tested", project("tested") | {"LICENSE": "Apache License Version 2.0"}),
    ]
    monkeypatch.setattr(splits, "by_hash", lambda anchor: "test" if anchor.endswith("tested") else "train")
    return folders


def export(sources, out, **request):
    return writing.write(build(sources), out, Request(**request), SetRule())


def rows(out, name):
    return duckdb.sql(f"FROM '{out}/{name}/*.parquet'").pl()


def test_the_command_writes_what_its_card_and_manifest_say(sources, steno, on_prefect_server, tmp_path):
    result = steno("datasets", "export", *sources, "--out", out := tmp_path / "out")
    _, header, card = (out / "README.md").read_text().split("---\n", 2)
    header = yaml.safe_load(header)
    assert header["license"] == ["apache-2.0", "mit", "other"] and r"| a\|\[b\] | none | none |" in card
    assert [config["config_name"] for config in header["configs"]] == list(OF_CODE) == list(result["rows"])
    for config in header["configs"]:
        assert result["digest"] in config["description"]
        for each in config["data_files"]:
            table = pl.read_parquet(out / each["path"])
            assert len(table) == result["rows"][config["config_name"]][each["split"]]
            assert set(table["split"]) == {each["split"]} and all(f"`{name}`" in card for name in table.columns)
            assert set(table["family"]) == ({"tested"} if each["split"] == "test" else {"shop", "a|[b]"})
    for name, digest in json.loads((out / "manifest.json").read_text())["files"].items():
        assert hashlib.sha256((out / name).read_bytes()).hexdigest() == digest
        assert pl.read_parquet_metadata(out / name)["stenocode_format"] == "1"
    assert "1 of 3 repositories" in result["warnings"][0]
    assert SECRET.encode() not in stored(out) and str(tmp_path).encode() not in stored(out)


def test_rows_agree_with_their_files_and_the_vocabulary(sources, tmp_path):
    export(sources, out := tmp_path / "out")
    words = json.loads((out / "vocabulary.json").read_text())
    texts = {(row["path"], row["language"]): row["text"] for row in build(sources).scan().collect().to_dicts()}
    assert not any(name in words["python"]["common"] for name in re.findall(r"name_\d+", code("tested0")))

    lines = rows(out, "abbreviations")
    for row in lines.to_dicts():
        whole, at = texts[row["path"], row["language"]].split("\n"), row["line_number"] - 1
        assert row["line"] == whole[at] and row["before"].splitlines() == whole[max(at - 10, 0) : at]
    ledger = lines.filter(path="ledger.py")
    assert ledger["line_number"].to_list() == [1, 1, 1, 5, 5, 5]  # Neither the string's end nor the secret.
    assert ledger.filter(mode="shorthand")["typed"][1] == "    re sum(ol) + 1000  # In cents."
    assert "return" in words["python"]["letters"] and ledger.filter(mode="letters")["typed"][1].startswith("    r ")
    assert ledger.filter(mode="free")["typed"][0].endswith("total_amount(order_lines")

    masks = Substitution({language: frozenset(each["common"]) for language, each in words.items()})
    masked = rows(out, "substitutions")
    for row in masked.to_dicts():
        assert row["text"] == masks.open(texts[row["path"], row["language"]], row["language"]).context
    [rare] = masked.filter(path="rare.py").to_dicts()
    names = {each["placeholder"]: each["name"] for each in rare["mappings"]}
    restored = re.sub(r"var\d+", lambda match: names[match[0]], rare["text"])
    assert len(names) > 100 and restored == re.sub(r" \d\d+\)", " num0)", texts["rare.py", "python"])

    places = rows(out, "completions")
    assert places.group_by("path").len()["len"].max() == 20 and set(places["prefix"]) == {"full", "prefix"}
    for row in places.to_dicts():
        line = row["before_cursor"].rpartition("\n")[2] + row["after_cursor"]
        assert line == texts[row["path"], row["language"]].split("\n")[row["line_number"] - 1]
        assert row["after_cursor"].startswith(row["after_cursor_token"]) or row["prefix"] == "prefix"


def test_the_digest_follows_the_code_and_not_the_place_or_the_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_SHARD_BYTES", 6000)
    here = commit(tmp_path / "here" / "shop", project("shop"))
    there = shutil.copytree(here, tmp_path / "there" / "shop")
    monkeypatch.setenv("STENO_WORKERS", "1")
    first = export([here], tmp_path / "first")
    monkeypatch.setenv("STENO_WORKERS", "2")
    monkeypatch.setenv("STENO_HOME", str(tmp_path / "home"))
    assert export([there], tmp_path / "sec?ond%20")["digest"] == first["digest"] and len(first["files"]) > 3
    assert (tmp_path / "first/README.md").read_text() == (tmp_path / "sec?ond%20/README.md").read_text()
    assert "`held_out` divides the files" in first["warnings"][1]
    commit(there, {"src/shop_0.py": code("changed")})
    assert export([there], tmp_path / "third")["digest"] != first["digest"]


def test_an_export_replaces_only_an_earlier_export(sources, tmp_path, monkeypatch):
    out = write(tmp_path / "out", {"README.md": "Mine"})
    with pytest.raises(StenoError, match="README.md is not from an earlier export"):
        export(sources, out)
    with pytest.raises(StenoError, match="README.md is a file"):
        export(sources, out / "README.md" / "inside")
    (out / "README.md").rename(out / "NOTES.md")
    export(sources, write(out, {"completions/mine.parquet": b""}))
    small = export(sources, out, datasets=("abbreviations",), lines_per_file=2, permissive_only=True)
    assert {each["repository"] for each in small["repositories"]} == {"shop", "tested"} and not small["warnings"]
    assert rows(out, "abbreviations").group_by("path").len()["len"].max() == 2 * 3
    left = {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*") if path.is_file()}
    assert left.keys() - small["files"] == {
        *("NOTES.md", "completions/mine.parquet", "README.md", "manifest.json", "vocabulary.json")
    }
    with pytest.raises(StenoError, match="No editor has recorded"):
        export(sources, out, datasets=(*OF_CODE, TELEMETRY))
    assert left == {path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*") if path.is_file()}
    for name in ("abbreviations/train-00099.parquet", "README.md"):
        write(out, {name: "Mine"})
        with pytest.raises(StenoError, match=f"{name} is not from an earlier export, or was edited"):
            export(sources, out)
        assert (out / name).read_text() == "Mine"
    (out / "manifest.json").write_text(json.dumps(small | {"format": 2}))
    with pytest.raises(StenoError, match="newer Stenocode"):
        export(sources, out)
    with pytest.raises(StenoError, match="None of these repositories has a permissive licence"):
        export(sources[1:2], tmp_path / "none", permissive_only=True)


def test_telemetry_leaves_only_on_request_and_without_code_ids_or_dates(sources, tmp_path):
    writer, start = events.Writer(), 1_800_000_000_000_000
    private = dict(context="okapi = 1", suggestion="okapi", repaired=["o -> okapi"], model="okapi", gate="okapi")
    for number in range(90):
        who = dict(user=f"okapi{number % 30}", session=f"okapi-session{number % 30}", seq=number + 1)
        at = start + number * 1000
        writer.write(events.Event("suggest", outcome="accepted", at_us=at, ended_us=at + 7000, **who, **private))
    with store.connect() as db:
        ingest.ingest(db)
    assert TELEMETRY not in export(sources, tmp_path / "plain")["rows"]
    result = export(sources, out := tmp_path / "out", datasets=("completions", TELEMETRY))
    found = rows(out, TELEMETRY)
    assert found.columns == [*editor_events.DERIVED, *editor_events.KEPT] and b"okapi" not in stored(out)
    assert len(found) == sum(result["rows"][TELEMETRY].values()) == 90
    assert set(found["at_ms"]) == {0, 30, 60} and set(found["outcome_ms"]) == {7}
    assert found.n_unique(["user", "split"]) == 30 and found["split"].n_unique() == 2


def test_folders_of_one_name_are_told_apart(tmp_path):
    folders = [write(tmp_path / place, project(place, 1, "src")) for place in ("a/app", "b/app", "c/lib")]
    assert [each.repository for each in origins.of(build(folders), False).values()] == ["a/app", "b/app", "lib"]
