"""Rows as MLflow passes them on, and arguments as programs pass them."""

import runpy
from types import SimpleNamespace

import numpy as np
import pandas
import pytest

from stenocode import StenoError
from stenocode.engine.engine import Engine
from stenocode.engine.request_rows import rows
from stenocode.engine.requests import respond
from stenocode.gates.gate import Gate

ROW = {"task": "expand", "line": "re to", "before": "total = token = 1\n", "mode": "shorthand", "k": 2}


@pytest.fixture(scope="module")
def engine(trained_home):
    return Engine(trained_home / "models/steno-base/1")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"task": "expand", "line": "x", "mdoe": "shorthand"}, "'mdoe'; did you mean 'mode'"),
        ({"Task": "expand", "line": "x"}, "'Task'; did you mean 'task'"),
        (ROW | {"id": 7}, "'id'; the fields are task, "),
        ({"line": "x"}, "`task` is None"),
        ({"task": "expand", "before": "r s"}, "no `line`"),
        ({"task": "complete", "line": "ret"}, "has a `line`"),
        (ROW | {"before": 5}, "`before` is of type int"),
        (ROW | {"mode": "short"}, "not a mode"),
        *((ROW | {"k": k}, "k is") for k in (2.5, "two", True, 0, float("inf"), [2])),
        ("re to", "A row is a str"),
    ],
)
def test_a_bad_row_is_refused_by_the_name_of_its_field(engine, row, message):
    with pytest.raises(StenoError, match=message):
        respond(engine, *rows([row]))


def test_every_form_of_input_gives_the_same_answers(engine):
    given = [ROW, {"task": "complete", "before": "total = token = 1\nx = to"}]
    wanted, frame = [respond(engine, row) for row in given], pandas.DataFrame(given)
    columns = frame.to_dict("list")
    wrapped = [{name: np.array(value) for name, value in row.items()} for row in given]
    for form in (frame, frame.convert_dtypes(), columns, columns | {"language": "python"}, wrapped):
        assert [respond(engine, row) for row in rows(form)] == wanted
    assert [respond(engine, row) for row in rows(ROW | {"k": "2"})] == wanted[:1] and len(wanted[0]) == 2


def test_numpy_numbers_are_numbers(engine):
    assert engine.complete("x = ", k=np.int64(2)) == engine.complete("x = ", k=2)
    assert len(engine.expand(ROW["line"], before=ROW["before"], mode="shorthand", k=np.uint8(2))) == 2
    assert engine.suggest("ret", threshold=np.float32(0)) == engine.suggest("ret", threshold=0)
    for threshold in ("0.3", None, float("nan")):
        with pytest.raises(StenoError, match="threshold"):
            engine.suggest("ret", threshold=threshold)


def test_the_gates_model_refuses_what_it_would_ignore(tmp_path):
    Gate().save(tmp_path)
    model = runpy.run_module("stenocode.registry.gate_entry")["GateModel"]()
    model.load_context(SimpleNamespace(artifacts={"bundle": tmp_path}))
    frame = pandas.DataFrame([{"probability": 0.9, "is_repeat": True}, {"scope": "comment"}])
    assert [each["filter"] for each in model.predict(None, frame)] == [True, False]
    for row, message in (({"probabilty": 0.9}, "did you mean 'probability'"), ({"probability": "high"}, "a number")):
        with pytest.raises(StenoError, match=message):
            model.predict(None, [row])
