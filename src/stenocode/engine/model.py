"""The parts of a bundle that answer requests, loaded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stenocode import storage
from stenocode.bundles import backbones
from stenocode.bundles.manifest import read_manifest, readable
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.counts.gaps import Spacing
from stenocode.engine.counts.mixture import Mixer
from stenocode.engine.knowledge import Knowledge, with_dialects
from stenocode.engine.ranking import feature_names
from stenocode.engine.ranking.ranker import Ranker
from stenocode.errors import StenoError
from stenocode.languages import COUNTED, LANGUAGES

SHIPPED = Path(__file__).parent / "shipped"
"""Rankers that were fitted for the default backbone. `make rankers` fits them anew."""
_SHARED = "complete-draft", "complete", "suggest"
RANKERS = ("word", "line-draft", "line", *_SHARED)
_FORMAT_1_RANKERS = ("expand-draft", "expand", *_SHARED)


def computed(name: str) -> set[str]:
    """The features that the decoders give a ranker. A shipped one is fitted on them all, as a test checks."""
    return set(storage.read_json(SHIPPED / name / "features.json") if name in RANKERS else feature_names.FORMAT_1[name])


def _load_ranker(folder: Path, name: str) -> Ranker:
    ranker = Ranker.load(folder / name, feature_names.FORMAT_1.get(name, ()))
    if lacking := set(ranker.names) - computed(name):
        raise StenoError(
            f"The model in {folder.parent} needs the feature {min(lacking)!r}, which this release lacks; "
            "upgrade Stenocode to use it."
        )
    return ranker


@dataclass(frozen=True)
class Rankers:
    """All that was fitted on simulated typing."""

    mixer: Mixer
    spacing: Spacing
    named: dict[str, Ranker]

    @property
    def are_of_format_1(self) -> bool:
        return _FORMAT_1_RANKERS[0] in self.named

    @staticmethod
    def load(folder: Path = SHIPPED) -> "Rankers":
        mixer = Mixer.load(folder / "mixer.npz")
        if (folder / _FORMAT_1_RANKERS[0]).exists():
            return Rankers(mixer, Spacing(mixer, {}), {name: _load_ranker(folder, name) for name in _FORMAT_1_RANKERS})
        spacing = Spacing.load(folder / "spacing")
        if LANGUAGES.keys() - spacing.usual.keys():  # The bundle is older than our support of a language.
            spacing = replace(spacing, usual={**Spacing.load(SHIPPED / "spacing").usual, **spacing.usual})
        return Rankers(mixer, spacing, {name: _load_ranker(folder, name) for name in RANKERS})

    def refreshed(self, history: dict[str, Any]) -> "Rankers":
        """Rankers older than free typing give way to the shipped ones, but for those fitted to another backbone."""
        if not self.are_of_format_1:
            return self
        shipped, own = Rankers.load(), () if backbones.is_default(history) else ("complete", "suggest")
        return replace(shipped, named=shipped.named | {name: self.named[name] for name in own})

    def save(self, folder: Path) -> None:
        for name, ranker in self.named.items():
            ranker.save(folder / name)
        self.mixer.save(folder / "mixer.npz")
        self.spacing.save(folder / "spacing")


def load_knowledge(folder: Path) -> dict[str, Knowledge]:
    with readable(folder):
        return with_dialects(Knowledge.load(folder / "languages" / name, each) for name, each in COUNTED.items())


def save_knowledge(knowledge: Mapping[str, Knowledge], folder: Path) -> None:
    for name, each in knowledge.items():
        if name in COUNTED:
            each.save(folder / "languages" / name)


@dataclass(frozen=True)
class Model:
    """The parts of a bundle that answer requests."""

    backbone: Backbone
    rankers: Rankers
    knowledge: dict[str, Knowledge]

    @staticmethod
    def load(folder: Path, refreshed: bool = False) -> "Model":
        """`refreshed` gives it the rankers that a personal model built on it would get."""
        with readable(folder):
            rankers = Rankers.load(folder / "rankers")
            rankers = rankers.refreshed(read_manifest(folder)["lineage"]) if refreshed else rankers
            return Model(Backbone(folder / "backbone"), rankers, load_knowledge(folder))
