"""The two kinds of MLflow model: the script that loads each, what it needs, and what it takes and gives.

Their signatures have no inputs. MLflow drops a field that named inputs lack, so a misspelled one would go unheeded.
Of a single unnamed input it keeps only a row's first field, and with a type hint its server refuses data frames.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import Array, Object, Property

from stenocode.engine.requests import FIELDS

_TEXT = Property("text", "string")
_DOUBT = Object([Property("start", "long"), Property("end", "long"), _TEXT, Property("alternatives", Array("string"))])
_CANDIDATE = Object([_TEXT, Property("probability", "double"), Property("doubts", Array(_DOUBT), required=False)])


@dataclass(frozen=True)
class Flavour:
    entry: Path
    requirements: tuple[str, ...]
    signature: ModelSignature
    example: list[dict[str, Any]]
    description: str


TYPING = Flavour(
    Path(__file__).with_name("model_entry.py"),
    ("mlflow", "numpy", "onnxruntime", "platformdirs", "tokenizers"),
    ModelSignature(outputs=Schema([ColSpec(Array(_CANDIDATE))])),
    [
        {"task": "expand", "language": "python", "line": "fr pathl imp path", "mode": "free"},
        {"task": "complete", "language": "r", "before": "x <- read.", "k": 3},
    ],
    "A Stenocode typing model. A row's `task` is `expand`, `preview`, `complete` or `suggest`, and its answer is a "
    f"list of candidates, best first. A row's fields are {', '.join(FIELDS)}. "
    "The version in use has the alias `champion`.",
)
GATE = Flavour(
    Path(__file__).with_name("gate_entry.py"),
    ("mlflow", "numpy", "platformdirs"),
    ModelSignature(outputs=Schema([ColSpec("boolean", "trigger"), ColSpec("boolean", "filter")])),
    [{"language": "python", "pause_ms": 300, "probability": 0.8}],
    "Stenocode's gates. From a request's features, they decide whether to run the model and to show its answer.",
)
