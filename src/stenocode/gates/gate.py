"""A gate as it is served."""

from dataclasses import dataclass

from stenocode.gates.features import Features

DEFAULT_THRESHOLD = 0.3


@dataclass(frozen=True)
class Gate:
    name: str = "threshold"
    on_trial: bool = False
    threshold: float = DEFAULT_THRESHOLD

    def triggers(self, values: Features) -> bool:
        return True

    def shows(self, values: Features) -> bool:
        return float(values["probability"] or 0) >= self.threshold


PLAIN = {"threshold": Gate(), "none": Gate("none", threshold=0)}


class Champion:
    def current(self) -> Gate:
        return PLAIN["threshold"]
