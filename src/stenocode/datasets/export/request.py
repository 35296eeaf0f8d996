"""What to export. Light, since the command line needs it."""

from dataclasses import dataclass

ABBREVIATIONS, SUBSTITUTIONS, COMPLETIONS = OF_CODE = "abbreviations", "substitutions", "completions"
TELEMETRY = "telemetry"


@dataclass(frozen=True)
class Request:
    datasets: tuple[str, ...] = OF_CODE
    lines_per_file: int | None = None  # Every line.
    events_per_file: int = 20
    permissive_only: bool = False
