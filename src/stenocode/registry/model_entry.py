"""The script that MLflow stores with each typing model, and runs to load it.

A stored copy may run against a later Stenocode, so what it imports is part of the format.
"""

from pathlib import Path
from typing import Any

import pandas
from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from stenocode.bundles import bundle_files
from stenocode.engine.engine import Engine
from stenocode.engine.request_rows import rows
from stenocode.engine.requests import respond
from stenocode.errors import StenoError


class TypingModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        bundle = Path(context.artifacts["bundle"])
        if not bundle_files.is_whole(bundle):
            raise StenoError(f"The model in {bundle} is damaged; download it again, or load another version.")
        self._engine = Engine(bundle)

    def predict(self, context: PythonModelContext, model_input: pandas.DataFrame, params: Any = None) -> list[Any]:
        # A list of dictionaries works too. MLflow prints a warning for any hint that would say so.
        return [respond(self._engine, row) for row in rows(model_input)]


set_model(TypingModel())
