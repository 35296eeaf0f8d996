"""Which backbone a model has."""

from typing import Any

DEFAULT_BACKBONE = "HuggingFaceTB/SmolLM2-135M"


def is_default(history: dict[str, Any]) -> bool:
    """Of a base's lineage, or a personal model's."""
    return bool(history.get("base", history).get("backbone", {}).get("backbone") == DEFAULT_BACKBONE)
