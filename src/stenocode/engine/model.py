"""The parts of a bundle that answer requests, loaded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from stenocode import storage
from stenocode.bundles import backbones
from stenocode.bundles.manifest import read_manifest, readable
from stenocode.engine.backbone.prompt import Backbone
from stenocode.engine.counts.gaps import Spacing
from stenocode.engine.counts.mixture import Mixer
from stenocode.engine.knowledge import Knowledge, with_dialects
from stenocode.engine.ranking import feature_names
from stenocode.engine.ranking.ranker import Ranker
from stenocode.engine.retrieval.checkout import Checkout
from stenocode.errors import StenoError
from stenocode.languages import COUNTED, LANGUAGES

SHIPPED = Path(__file__).parent / "shipped"
"""Rankers that were fitted for the default backbone. `make rankers` fits them anew."""
RANKERS = "word", "line-draft", "line", "complete-draft", "complete", "unit-draft", "unit"
_FORMAT_1_RANKERS = tuple(feature_names.FORMAT_1)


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

    backbone: Backbone | None
    rankers: Rankers
    knowledge: dict[str, Knowledge]
    checkout: Checkout | None = None  # Not of the bundle: the user's own files.
    has_default_backbone: bool = True

    @staticmethod
    def bare() -> "Model":
        """What needs no download: it knows the languages, and counts the open files."""
        return Model(None, Rankers.load(), with_dialects(map(Knowledge.without_counts, COUNTED.values())))

    @staticmethod
    def load(folder: Path, refreshed: bool = False, backbone: str | None = None) -> "Model":
        """`refreshed` gives it the rankers that a personal model built on it would get.

        `backbone` is the name of its backbone, for a folder that has no manifest yet.
        """
        with readable(folder):
            rankers = Rankers.load(folder / "rankers")
            rankers = Rankers.load() if refreshed and rankers.are_of_format_1 else rankers
            is_default = backbones.is_default(
                {"backbone": {"backbone": backbone}} if backbone else read_manifest(folder)["lineage"]
            )
            return Model(
                Backbone(folder / "backbone"), rankers, load_knowledge(folder), has_default_backbone=is_default
            )
