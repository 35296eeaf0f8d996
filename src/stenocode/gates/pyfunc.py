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

    def predict(self, context: Any, model_input: Any, params: Any = None) -> list[dict[str, bool]]:
        if hasattr(model_input, "to_dict"):
            model_input = model_input.astype(object).where(model_input.notna(), None).to_dict("records")
        rows = [dict.fromkeys(FILTER) | row for row in model_input]
        return [{"trigger": self._gate.triggers(row), "filter": self._gate.shows(row)} for row in rows]


set_model(GateModel())
