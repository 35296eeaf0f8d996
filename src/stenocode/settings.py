"""Everything that is read from, or put into, the environment."""

import os
from functools import lru_cache
from pathlib import Path

import platformdirs

VERSION = "0.1.0"
PACKAGE = Path(__file__).parent
_USAGE_REPORTING_OFF = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "ORT_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}


def set_defaults(variables: dict[str, str]) -> None:
    """Set the variables that the user has not set. Child processes inherit them."""
    for name, value in variables.items():
        os.environ.setdefault(name, value)


def switch_off_usage_reporting() -> None:
    set_defaults(_USAGE_REPORTING_OFF)


def variable(name: str) -> str | None:
    """An environment variable, with an empty one counted as not set."""
    return os.environ.get(name) or None


def home() -> Path:
    """The folder that holds all state."""
    return _resolved(
        os.path.abspath(os.path.expanduser(variable("STENO_HOME") or platformdirs.user_data_dir("stenocode")))
    )


@lru_cache(8)
def _resolved(path: str) -> Path:
    """Remembered, since an editor asks for the home several times a keystroke."""
    return Path(path).resolve()


def threads() -> int:
    """Threads for one model's inference."""
    chosen = variable("STENO_THREADS") or ""
    return max(1, int(chosen)) if chosen.isdecimal() else min(2, os.cpu_count() or 1)
