"""The script that MLflow stores with each gate, and runs to load it.

A stored copy may run against a later Stenocode, so what it imports is part of the format.
"""

from pathlib import Path
from typing import Any

import pandas
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel

from stenocode.engine.request_rows import fields, rows
from stenocode.errors import StenoError
from stenocode.gates.features import CATEGORICAL, FILTER, Features
from stenocode.gates.gate import Gate


def _features(row: Any) -> Features:
    given = fields(row, FILTER)
    for name, value in given.items():
        if not isinstance(value, str if name in CATEGORICAL else int | float):
            raise StenoError(f"`{name}` is {value!r}; give {'text' if name in CATEGORICAL else 'a number'}.")
    return dict.fromkeys(FILTER) | given


class GateModel(PythonModel):
    def load_context(self, context: Any) -> None:
        self._gate = Gate.load(Path(context.artifacts["bundle"]))

    def predict(self, context: Any, model_input: pandas.DataFrame, params: Any = None) -> list[Any]:
        # A list of dictionaries works too. MLflow prints a warning for any hint that would say so.
        checked = map(_features, rows(model_input))
        return [{"trigger": self._gate.triggers(row), "filter": self._gate.shows(row)} for row in checked]


set_model(GateModel())
