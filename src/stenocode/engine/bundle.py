"""A bundle: one model version as a folder of JSON, NumPy and ONNX files. docs/formats.md describes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stenocode import storage
from stenocode.engine import feature_names
from stenocode.engine.backbone import Backbone
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.ranker import Ranker
from stenocode.engine.scopes import Mixer
from stenocode.errors import StenoError
from stenocode.languages import LANGUAGES

FORMAT = 2
MANIFEST = "manifest.json"
RANKERS = ("expand-draft", "expand", "complete-draft", "complete", "suggest")


@contextmanager
def readable(folder: Path, remedy: str = "run `steno models pull`") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # ONNX Runtime and tokenizers raise their own kinds, the latter plain Exception.
        if isinstance(error, (StenoError, MemoryError)):
            raise
        cause = f"{type(error).__name__}: {str(error)[:120]}"
        raise StenoError(f"The model in {folder} is damaged ({cause}); {remedy} to restore it.") from error


def read_manifest(folder: Path) -> dict[str, Any]:
    with readable(folder):
        manifest: dict[str, Any] = storage.read_json(folder / MANIFEST)
        if manifest["format"] > FORMAT:
            raise StenoError(f"The model in {folder} has format {manifest['format']}; upgrade Stenocode to use it.")
        for name, size in manifest["files"].items():
            if (folder / name).stat().st_size != size:
                raise ValueError(f"{name} is not the size that was stored")
        return manifest


def write_manifest(folder: Path, details: dict[str, Any]) -> None:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    files = {path.relative_to(folder).as_posix(): path.stat().st_size for path in paths}
    storage.write_json(folder / MANIFEST, {**details, "format": FORMAT, "files": files})


def _load_ranker(folder: Path, name: str) -> Ranker:
    ranker = Ranker.load(folder / "rankers" / name, feature_names.FORMAT_1[name])
    if lacking := set(ranker.names) - feature_names.COMPUTED[name]:
        raise StenoError(
            f"The model in {folder} needs the feature {min(lacking)!r}, which this release lacks; "
            "upgrade Stenocode to use it."
        )
    return ranker


@dataclass(frozen=True)
class Model:
    """The parts of a bundle that answer requests."""

    backbone: Backbone
    mixer: Mixer
    rankers: dict[str, Ranker]
    knowledge: dict[str, Knowledge]

    @staticmethod
    def load(folder: Path) -> "Model":
        with readable(folder):
            rankers = {name: _load_ranker(folder, name) for name in RANKERS}
            knowledge = {name: Knowledge.load(folder / "languages" / name, each) for name, each in LANGUAGES.items()}
            return Model(
                Backbone(folder / "backbone"), Mixer.load(folder / "rankers" / "mixer.npz"), rankers, knowledge
            )

    def save_rankers(self, folder: Path) -> None:
        for name, ranker in self.rankers.items():
            ranker.save(folder / "rankers" / name)
        self.mixer.save(folder / "rankers" / "mixer.npz")

    def save_knowledge(self, folder: Path) -> None:
        for name, knowledge in self.knowledge.items():
            knowledge.save(folder / "languages" / name)
