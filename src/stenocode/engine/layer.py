"""A local layer: the counts of a working tree, laid over a registered model's when that is loaded."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from stenocode import settings, storage
from stenocode.bundles.manifest import readable
from stenocode.engine.counts.tables import union
from stenocode.engine.knowledge import Knowledge, with_dialects
from stenocode.engine.model import Model, Rankers, save_knowledge
from stenocode.errors import StenoError

FORMAT = 1
FILE = "layer.json"


def save(folder: Path, knowledge: Mapping[str, Knowledge], content: str, **more: object) -> None:
    """`content` is the digest of the counted files."""
    save_knowledge(knowledge, folder)
    storage.write_json(folder / FILE, {"format": FORMAT, "content": content, "languages": list(knowledge), **more})


def _joined(under: Knowledge, over: Knowledge, replaces: bool) -> Knowledge:
    older = {} if replaces else under.tables
    tables = {name: union(older[name], own) if name in older else own for name, own in over.tables.items()}
    # The letters set that a team has learned does not change with one member's branch.
    words = under.abbreviations if "repository" in under.tables else over.abbreviations
    return Knowledge(under.language, words, under.tables | tables)


def laid_over(model: Model, content: str | None, folder: Path) -> Model:
    """`content` is the digest of the files that the model has counted. It gets the rankers of a refresh."""
    if model.rankers.are_of_format_1:
        model = replace(model, rankers=Rankers.load())
    with readable(folder, "run `steno personalize` in its working tree"):
        stored = storage.read_json(folder / FILE)
        if stored["format"] > FORMAT:
            raise StenoError(f"The local layer in {folder} has format {stored['format']}; upgrade Stenocode to use it.")
        if stored["content"] == content:
            return model
        # Only a team's model can know newer code than the tree has.
        replaces = stored.get("is_exact", False) and not settings.variable("MLFLOW_TRACKING_URI")
        both = with_dialects(
            _joined(under, Knowledge.load(folder / "languages" / name, under.language), replaces)
            for name, under in model.knowledge.items()
            if name in stored["languages"]
        )
    return replace(model, knowledge=model.knowledge | both)
