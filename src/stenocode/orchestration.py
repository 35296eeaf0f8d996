"""Prefect's settings. It reads them on import, so commands call `prepare` before they import a flow."""

from stenocode import settings


def prepare() -> None:
    """Keep an embedded Prefect inside our home, and quiet."""
    home = settings.home() / "prefect"
    home.mkdir(parents=True, exist_ok=True)
    settings.set_defaults(
        {
            "PREFECT_HOME": str(home),
            "PREFECT_SERVER_ALLOW_EPHEMERAL_MODE": "true",
            "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
            "PREFECT_LOGGING_LEVEL": "CRITICAL",
            "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
            "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
        }
    )
