"""The entry point of steno-gates in MLflow. A row has features by name, and the answer has both decisions."""

from pathlib import Path
from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel

from stenocode.gates.features import FILTER
from stenocode.gates.gate import Gate


class GateModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self._gate = Gate.load(Path(context.artifacts["bundle"]))

    def predict(self, context: Any, model_input: list[dict[str, Any]], params: Any = None) -> list[dict[str, bool]]:
        given = [
            {name: value for name, value in row.items() if value == value} for row in model_input
        ]  # NaN is missing.
        rows = [dict.fromkeys(FILTER) | row for row in given]
        return [{"trigger": self._gate.triggers(row), "filter": self._gate.shows(row)} for row in rows]


set_model(GateModel())
