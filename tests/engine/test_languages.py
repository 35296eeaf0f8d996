import shutil

import pytest

import stenocode
from stenocode.bundles.manifest import read_manifest, write_manifest
from stenocode.engine.counts.symbols import file_symbols
from stenocode.engine.engine import Engine
from stenocode.engine.model import Model
from stenocode.languages import LANGUAGES, named
from tests.corpus.repos import commit


def first(candidates):
    return candidates[0].text


def test_a_bundle_older_than_a_language_serves_it_without_counts(model_home):
    bundle = model_home / "models/steno-base/1"
    manifest = read_manifest(bundle)
    for name in ("typescript", "go"):
        shutil.rmtree(bundle / "languages" / name)
        (bundle / f"rankers/spacing/usual-{name}.npz").unlink()
    write_manifest(bundle, manifest)
    engine = Engine(Model.load(bundle))
    assert engine.model.rankers.spacing.usual.keys() == LANGUAGES.keys()
    for name in ("typescript", "typescriptreact", "go"):
        assert "return" in engine.abbreviations(name)
        assert first(engine.complete("quayLength = 1\nx = quay", name)) == "quayLength"


def test_a_tsx_file_knows_the_names_of_ts_files(model_home, tmp_path):
    from stenocode.corpus.build import build
    from stenocode.datasets.abbreviations import SetRule
    from stenocode.release import personal

    files = {
        "a.ts": "export const quayLength = <number>berths.quayLength;\n",
        "b.tsx": "draw(<b>it's {tideTable}</b>);\n",
    }
    tree = commit(tmp_path / "tree", files)
    layer = personal.build_layer(build([tree]), tree, model_home / "models/steno-base/1", SetRule())
    assert [path.name for path in (layer / "languages").iterdir()] == ["typescript"]
    engine = stenocode.load(tree)
    assert first(engine.complete("f(<b>{quay", "typescriptreact")) == "quayLength"
    assert first(engine.complete("f(tide", "typescript")) == "tideTable"
    engine.learn("c.ts", "let pilotBoat = 1", "typescript")
    assert first(engine.complete("f(pilot", "typescriptreact")) == "pilotBoat"


def test_the_names_in_fields_are_counted_and_the_text_is_not():
    found = file_symbols("f\"secret {a.b} {g(f'{c}')!r}\"\n", named("python"))
    assert [symbol for symbol in found if symbol[0] != " "] == [*"abgc"]


@pytest.mark.parametrize(("language", "start"), [("python", 'f"a {'), ("javascript", "`a\n${"), ("typescript", "`${")])
def test_words_are_completed_in_a_field(model_home, language, start):
    engine, above = stenocode.load(), f"quayLength = 1\nx = {start}"
    assert first(engine.complete(above + "quay", language)) == "quayLength"
    assert engine.complete(above + "quayLength} quay", language) == []


def test_letters_expand_in_a_field(model_home):
    above = "class Store:\n    def size(self):\n"
    assert (
        first(stenocode.load().expand('        r f"s {s.request}"', before=above)).strip()
        == 'return f"s {self.request}"'
    )


@pytest.mark.parametrize(
    ("above", "typed", "below", "line"),
    [
        ("x := T{\n\tHarbour: 1,\n", "\tQuay:2,", "}", "\tQuay:    2,"),
        ("x := T{\n", "\tQuay:2,", "\tHarbour: 1,\n}", "\tQuay:    2,"),
        ("x := T{\n\tHarbour: 1,\n", "\tQuay: 2,", "}", "\tQuay: 2,"),
        ("x := T{\n\tHarbour: 1,\n\n", "\tQuay:2,", "}", "\tQuay: 2,"),
        ("const (\n\tHarbour = 1\n", "\tQuay=2", ")", "\tQuay    = 2"),
        ("func f() {\n\tHarbour = 1\n", "\tQuay=2", "}", "\tQuay = 2"),
        ("type A struct {\n}\n", "type Quay struct{", "\tA int\n}", "type Quay struct {"),
    ],
)
def test_go_is_spaced_as_gofmt_would(model_home, above, typed, below, line):
    found = stenocode.load().expand(typed, "go", "var Quay int\n" + above, below, mode="free", k=5)
    assert line in [each.text for each in found]
