"""A gate as it is stored and served: arrays and thresholds, with no CatBoost."""

import logging
import math
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from stenocode import storage
from stenocode.bundles import local_models
from stenocode.engine.ranking.forest import Forest
from stenocode.errors import StenoError
from stenocode.gates.features import FILTER, Features

NAME = "steno-gates"
FORMAT = 1
DEFAULT_THRESHOLD = 0.3
OPEN = -1e30  # A threshold that every score passes.
OVERALL = "*"  # Among thresholds by language.
SERVED_SOURCES = ("stenocode", "simulated")


def squash(value: Any) -> Any:
    """Shorten the long tail of log-probabilities."""
    return np.sign(value) * np.log1p(np.abs(value))


def _log_odds(chance: float) -> float:
    return math.log(max(chance, 1e-6) / max(1 - chance, 1e-6))


@dataclass(frozen=True)
class Scorer:
    """Log-odds of acceptance. Each of the forest's `columns` is a number, or a test for one category."""

    intercept: float
    slopes: Mapping[str, tuple[float, float]]
    columns: list[tuple[str, str | None]]
    forest: Forest | None

    def score(self, values: Features) -> float:
        score = self.intercept
        for name, (slope, missing) in self.slopes.items():
            score += missing if (value := values[name]) is None else slope * float(squash(value))
        if self.forest is None:
            return score
        row = [
            values[name] if category is None else (values[name] or "") == category for name, category in self.columns
        ]
        return score + float(self.forest.predict(np.array([row], np.float32))[0])


@dataclass(frozen=True)
class Gate:
    """With no scorers, this is the plain threshold on the completion model's probability."""

    name: str = "threshold"
    source: str | None = None
    on_trial: bool = False
    threshold: float = DEFAULT_THRESHOLD
    scorers: Mapping[str, Scorer] = field(default_factory=dict)
    thresholds: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def score(self, stage: str, values: Features) -> float:
        """The log odds of acceptance. The plain threshold has no trigger, and goes by the model's probability."""
        if self.scorers:
            return self.scorers[stage].score(values)
        return _log_odds(float(values["probability"] or 0)) if stage == "filter" else 0

    def _passes(self, stage: str, values: Features, shift: float) -> bool:
        """`shift` is a person's leaning."""
        if self.scorers:
            least = (self.thresholds.get(str(values["language"])) or self.thresholds[OVERALL])[stage == "filter"]
        else:
            least = _log_odds(self.threshold) if stage == "filter" and self.threshold else OPEN
        # A threshold is one suggestion's own score, and rounding must not put that score's equals below it.
        return least == OPEN or self.score(stage, values) + shift >= least - 1e-5

    def triggers(self, values: Features, shift: float = 0) -> bool:
        return self._passes("trigger", values, shift)

    def shows(self, values: Features, shift: float = 0) -> bool:
        return self._passes("filter", values, shift)

    def save(self, folder: Path) -> None:
        scorers = {stage: vars(scorer) | {"forest": bool(scorer.forest)} for stage, scorer in self.scorers.items()}
        storage.write_json(folder / "gate.json", {"format": FORMAT, **vars(self), "scorers": scorers})
        for stage, scorer in self.scorers.items():
            if scorer.forest:
                scorer.forest.save(folder / f"{stage}.npz")

    @staticmethod
    def load(folder: Path) -> "Gate":
        try:
            stored: dict[str, Any] = storage.read_json(folder / "gate.json")
            if stored.pop("format") > FORMAT:
                raise StenoError(f"The gate in {folder} was fitted by a newer Stenocode; upgrade to use it.")
            stored["scorers"] = {
                stage: Scorer(**scorer | {"forest": Forest.load(folder / f"{stage}.npz") if scorer["forest"] else None})
                for stage, scorer in stored["scorers"].items()
            }
            gate = Gate(**stored)
            gate.triggers(blank := dict.fromkeys(FILTER))  # Fail here, and not on a keystroke.
            gate.shows(blank)
        except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile) as error:
            raise StenoError(f"The gate in {folder} is damaged; run `steno gates fit` or pull it again.") from error
        return gate


PLAIN = {"threshold": Gate(), "none": Gate("none", threshold=0)}


class Champion:
    """The gate on the shelf, opened again when it changes. Without one that can be served, the plain threshold."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._gate = PLAIN["threshold"]

    def current(self) -> Gate:
        if (folder := local_models.current(NAME)) != self._folder:
            self._folder, self._gate = folder, PLAIN["threshold"]
            try:
                if folder and (gate := Gate.load(folder)).source in SERVED_SOURCES:
                    self._gate = gate
            except StenoError as error:
                logging.getLogger(__name__).warning("%s Until then, the plain threshold is used.", error)
        return self._gate
