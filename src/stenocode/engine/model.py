"""The parts of a bundle that answer requests, loaded."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from stenocode.bundles.manifest import readable
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.counts.mixture import Mixer
from stenocode.engine.knowledge import Knowledge
from stenocode.engine.ranking import feature_names
from stenocode.engine.ranking.ranker import Ranker
from stenocode.errors import StenoError
from stenocode.languages import LANGUAGES

RANKERS = ("expand-draft", "expand", "complete-draft", "complete", "suggest")


def _load_ranker(folder: Path, name: str) -> Ranker:
    ranker = Ranker.load(folder / "rankers" / name, feature_names.FORMAT_1[name])
    if lacking := set(ranker.names) - feature_names.COMPUTED[name]:
        raise StenoError(
            f"The model in {folder} needs the feature {min(lacking)!r}, which this release lacks; "
            "upgrade Stenocode to use it."
        )
    return ranker


def load_knowledge(folder: Path) -> dict[str, Knowledge]:
    with readable(folder):
        return {name: Knowledge.load(folder / "languages" / name, each) for name, each in LANGUAGES.items()}


def save_knowledge(knowledge: Mapping[str, Knowledge], folder: Path) -> None:
    for name, each in knowledge.items():
        each.save(folder / "languages" / name)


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
            return Model(
                Backbone(folder / "backbone"),
                Mixer.load(folder / "rankers" / "mixer.npz"),
                rankers,
                load_knowledge(folder),
            )

    def save_rankers(self, folder: Path) -> None:
        for name, ranker in self.rankers.items():
            ranker.save(folder / "rankers" / name)
        self.mixer.save(folder / "rankers" / "mixer.npz")
