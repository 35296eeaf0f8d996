"""Stored bundles depend on these values. Changing one needs a new bundle format, and a way to open the old one."""

import zlib

import pytest

from stenocode.engine.bundle import Model
from stenocode.engine.counts import count_occurrences
from stenocode.engine.symbols import symbols
from stenocode.languages import named
from tests import projects


@pytest.mark.parametrize(
    ("language", "extension", "checksum"),
    [
        ("python", "py", 1777951089),
        ("java", "java", 843298016),
        ("javascript", "js", 4103287690),
        ("r", "R", 3957325269),
    ],
)
def test_count_keys(language, extension, checksum):
    table = count_occurrences([symbols(named(language).lex(projects.made_up(extension, 0)))], named(language))
    assert zlib.crc32(table.keys.tobytes() + table.shorthands.tobytes()) == checksum


def test_ranker_columns(trained_home):
    rankers = Model.load(trained_home / "models/steno-base/1").rankers
    assert {name: len(ranker.weights) for name, ranker in rankers.items()} == {
        "complete-draft": 148,
        "complete": 164,
        "expand-draft": 162,
        "expand": 178,
        "suggest": 38,
    }
