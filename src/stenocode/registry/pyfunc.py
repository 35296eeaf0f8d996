"""The script that MLflow stores with each version and runs to load it."""

from pathlib import Path
from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from stenocode.engine.engine import Engine
from stenocode.engine.requests import respond


class TypingModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self._engine = Engine(Path(context.artifacts["bundle"]))

    # MLflow would turn type hints on the input into a schema, which a row's optional fields do not fit.
    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        rows: Any = model_input.to_dict("records") if hasattr(model_input, "columns") else model_input
        return [respond(self._engine, row) for row in ([rows] if isinstance(rows, dict) else rows)]


set_model(TypingModel())
