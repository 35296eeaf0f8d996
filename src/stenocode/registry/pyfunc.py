"""The script that MLflow stores with each version and runs to load it."""

from pathlib import Path
from typing import Any

import pandas
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from stenocode.engine.engine import Engine
from stenocode.engine.requests import respond
from stenocode.errors import StenoError
from stenocode.registry import shelf


def _plain(value: Any) -> Any:
    """MLflow's scoring server wraps JSON values in NumPy arrays."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def _rows(given: Any) -> list[Any]:
    given = given.to_dict("records") if hasattr(given, "columns") else _plain(given)
    if not isinstance(given, dict):
        return [_plain(row) for row in given]
    return list(pandas.DataFrame(given).to_dict("records")) if isinstance(given.get("task"), list) else [given]


class TypingModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        bundle = Path(context.artifacts["bundle"])
        if not shelf.is_whole(bundle):
            raise StenoError(f"The model in {bundle} is damaged; download it again, or load another version.")
        self._engine = Engine(bundle)

    def predict(self, context: PythonModelContext, model_input: pandas.DataFrame, params: Any = None) -> list[Any]:
        # A list of dictionaries works too. MLflow prints a warning for any hint that would say so.
        return [respond(self._engine, row) for row in _rows(model_input)]


set_model(TypingModel())
