"""Typing real files through the real language server, on a clock of our own."""

import random
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from stenocode import progress
from stenocode.bundles import local_models
from stenocode.corpus.build import build
from stenocode.errors import StenoError
from stenocode.experiments.replay_typist import Passage, Typist
from stenocode.languages import LANGUAGES
from stenocode.server.client import Editor
from stenocode.telemetry import consent

_PASSAGE_CHARS = 150  # A few lines, and then on to another file.


def passages(files: pl.DataFrame, characters: int, seed: str) -> list[Passage]:
    """Runs of whole lines from anywhere in the files, with about this many characters to type after indentation."""
    chance, chosen = random.Random(seed), list[Passage]()
    while characters > 0:
        language, text = files.select("language", "text").row(chance.randrange(len(files)))
        lines = text.split("\n")
        first = last = chance.choice([number for number, line in enumerate(lines) if line.strip()])
        length = 0
        while last < len(lines) and length < min(characters, _PASSAGE_CHARS):
            length += len(lines[last].lstrip()) + 1
            last += 1
        start = sum(len(line) + 1 for line in lines[: first + 1]) - len(lines[first].lstrip()) - 1
        name = f"passage{len(chosen)}{LANGUAGES[language].extensions[0]}"
        chosen.append(Passage(name, text[:start], "\n".join(lines[first:last]).lstrip() + "\n"))
        characters -= length
    return chosen


def type_passages(typist: Typist, work: Sequence[Passage], gates: str) -> None:
    """The workspace is empty, so the base model answers: a repository's own model has seen the files being typed."""
    options = {"simulatedUser": typist.name, "gates": gates}
    with tempfile.TemporaryDirectory() as root, Editor(Path(root), options=options) as editor:
        editor.clock(time.time())
        for passage in work:
            tab = editor.open(Path(root, passage.name), passage.above)
            typist.type(editor, tab, passage)
            tab.close()
            editor.advance(20)


def replay(sources: Sequence[str], typists: int, characters: int, gates: str, seed: int) -> dict[str, object]:
    """Each typist works in one of the repositories, taken in turn, and types `characters`."""
    if not consent.current().enabled:
        raise StenoError("Telemetry is off, so the replay would record nothing; run `steno telemetry on` first.")
    local_models.find()
    files = build(sources).scan().select("repository", "path", "language", "text").sort("repository", "path").collect()
    repositories = files.partition_by("repository")
    for number in progress.track(range(typists), "Typing (simulated)"):
        typist = Typist(f"sim-{seed}-{number}")
        type_passages(typist, passages(repositories[number % len(repositories)], characters, typist.name), gates)
    return {"simulated": True, "typists": typists, "characters": typists * characters, "gates": gates, "seed": seed}
