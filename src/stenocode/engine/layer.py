"""A local layer: the counts of a working tree, laid over a registered model's when that is loaded."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from stenocode import storage
from stenocode.bundles.manifest import readable
from stenocode.engine.counts.tables import union
from stenocode.engine.knowledge import Knowledge, with_dialects
from stenocode.engine.model import Model, save_knowledge
from stenocode.errors import StenoError

FORMAT = 1
FILE = "layer.json"


def save(folder: Path, knowledge: Mapping[str, Knowledge], content: str) -> None:
    """`content` is the digest of the counted files."""
    save_knowledge(knowledge, folder)
    storage.write_json(folder / FILE, {"format": FORMAT, "content": content, "languages": list(knowledge)})


def _joined(under: Knowledge, over: Knowledge) -> Knowledge:
    tables = {
        name: union(under.tables[name], own) if name in under.tables else own for name, own in over.tables.items()
    }
    # The letters set that a team has learned does not change with one member's branch.
    words = under.abbreviations if "repository" in under.tables else over.abbreviations
    return Knowledge(under.language, words, under.tables | tables)


def laid_over(model: Model, content: str | None, folder: Path) -> Model:
    """`content` is the digest of the files that the model has counted."""
    with readable(folder, "run `steno personalize` in its working tree"):
        stored = storage.read_json(folder / FILE)
        if stored["format"] > FORMAT:
            raise StenoError(f"The local layer in {folder} has format {stored['format']}; upgrade Stenocode to use it.")
        if stored["content"] == content:
            return model
        joined = with_dialects(
            _joined(under, Knowledge.load(folder / "languages" / name, under.language))
            for name, under in model.knowledge.items()
            if name in stored["languages"]
        )
    return replace(model, knowledge=model.knowledge | joined)
