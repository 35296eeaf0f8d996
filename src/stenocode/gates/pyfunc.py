"""The entry point of steno-gates in MLflow. A row has features by name, and the answer has both decisions."""

from pathlib import Path
from typing import Any

import pandas
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel

from stenocode.gates.features import FILTER
from stenocode.gates.gate import Gate


class GateModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self._gate = Gate.load(Path(context.artifacts["bundle"]))

    def predict(self, context: Any, model_input: pandas.DataFrame, params: Any = None) -> list[Any]:
        # A list of dictionaries works too. MLflow prints a warning for any hint that would say so.
        table = pandas.DataFrame(model_input).reindex(columns=list(FILTER)).astype(object)
        rows = table.where(table.notna(), None).to_dict("records")
        return [{"trigger": self._gate.triggers(row), "filter": self._gate.shows(row)} for row in rows]


set_model(GateModel())
