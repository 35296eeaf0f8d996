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

    def predict(self, context: PythonModelContext, model_input: list[Any], params: Any = None) -> list[Any]:
        rows: Any = model_input.to_dict("records") if hasattr(model_input, "columns") else model_input
        return [respond(self._engine, row) for row in ([rows] if isinstance(rows, dict) else rows)]


set_model(TypingModel())
