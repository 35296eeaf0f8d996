"""Stored bundles depend on these values. Changing one needs a new bundle format, and a way to open the old one."""

import zlib

import pytest

from stenocode.engine.counts.gaps import count_gaps
from stenocode.engine.counts.symbols import symbols
from stenocode.engine.counts.tables import count_occurrences
from stenocode.engine.ranking import feature_names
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


def test_gap_keys():
    table = count_gaps([projects.made_up("js", 0)], named("javascript"))
    assert zlib.crc32(table.keys.tobytes()) == 3170950587


def test_the_columns_of_rankers_without_names():
    assert {name: 2 * len(names) + 2 for name, names in feature_names.FORMAT_1.items()} == {
        "complete-draft": 148,
        "complete": 164,
        "expand-draft": 162,
        "expand": 178,
        "suggest": 38,
    }
    assert zlib.crc32(repr(feature_names.FORMAT_1).encode()) == 2904001875
