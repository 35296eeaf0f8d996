"""Drawing on the user's own files."""

import pytest

import stenocode
from stenocode.engine.engine import Switches
from stenocode.engine.retrieval import passages
from stenocode.engine.retrieval.index import Index, prepare
from stenocode.engine.retrieval.passages import Source
from stenocode.languages import named
from tests import varied_code
from tests.corpus.repos import git

ORDERS = '''def ship(order, carrier):
    """Hands it over."""
    # The carrier knows best.
    label = carrier.print_label(order.address)
    audit_trail.record("zorbel left the depot", label)
'''
TYPED = 'audit_trail.record("zor'


def offer(folder, **arguments):
    engine = stenocode.load(folder)
    engine.switches = Switches(backbone=False)
    found = engine.suggest(TYPED, threshold=0, **arguments)
    return found.text if found else ""


@pytest.fixture
def shop(tmp_path, model_home):
    (folder := tmp_path / "shop").mkdir()
    git(folder, "init", "--quiet")
    (folder / "orders.py").write_text(ORDERS)
    return folder


def test_a_passage_holds_the_lines_after_those_that_share_rare_names():
    python = named("python")
    files = [(f"{name}.py", varied_code.module(name, "seen")) for name in ("harbours", "signals")]
    index = Index(prepare(path, text, python) for path, text in [*files, ("orders.py", ORDERS)])
    above = "def resend(order, carrier):\n    label = carrier.print_label(order.sender)\n"
    found = passages.find([Source(index)], above, "", 2)
    assert found[0].endswith(ORDERS.partition("best.\n")[2]) and "knows best" not in found[0]
    assert not any("audit" in each for each in passages.find([Source(index, [index.spans["orders.py"]])], above, "", 9))


def test_a_checkout_needs_no_personalizing(shop):
    assert offer(shop).startswith("bel")


def test_the_saved_text_of_the_file_being_typed_in_is_not_used(shop):
    assert offer(shop, path="returns.py").startswith("bel")
    assert not offer(shop, path="orders.py").startswith("bel")
    assert not offer(shop, path=shop / "orders.py").startswith("bel")


@pytest.mark.parametrize("rules", [".gitignore", ".stenoignore"])
def test_ignored_files_are_not_read(shop, rules):
    (shop / rules).write_text("orders.py\n")
    assert not offer(shop).startswith("bel")


def test_neither_a_path_nor_any_plain_folder_opens_files(shop, tmp_path):
    assert not offer(None, path=shop / "returns.py").startswith("bel")
    assert not offer(tmp_path).startswith("bel")


def test_a_file_in_another_encoding_is_read_and_its_secrets_are_not(shop):
    code = ORDERS + 'connect(password="Xk9vLq2mPz7w")\n'
    (shop / "orders.py").write_bytes(code.replace("\n", "\r\n").encode("utf-16"))
    assert offer(shop).startswith("bel")
    found = stenocode.load(shop).suggest('connect(password="X', threshold=0)
    assert found is None or "k9v" not in found.text


def test_changes_on_disk_are_taken_in_between_requests(shop, monkeypatch):
    monkeypatch.setattr("stenocode.engine.retrieval.checkout._FRESH_SECONDS", 0)
    monkeypatch.setattr("stenocode.engine.retrieval.checkout._LOOKING_SHARE", float("inf"))
    monkeypatch.setattr("stenocode.engine.idle._MOST_SECONDS", 600)
    engine, offers = stenocode.load(shop), []
    engine.switches = Switches(backbone=False)
    for name, text in (
        ("orders.py", ORDERS),
        ("orders.py", ORDERS.replace("zorbel", "zorrot")),
        (".stenoignore", "o*"),
    ):
        (shop / name).write_text(text)
        engine.prepare("")
        engine.turns.wait()
        offers.append(found.text[:3] if (found := engine.suggest(TYPED, threshold=0)) else "")
        engine.turns.wait()
    assert offers[:2] == ["bel", "rot"] and offers[2] not in offers[:2]


def test_a_home_folder_in_git_is_no_project(shop, monkeypatch):
    monkeypatch.setenv("HOME", str(shop))
    assert not offer(shop).startswith("bel")
