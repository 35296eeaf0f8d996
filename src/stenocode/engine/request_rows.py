"""The input of an MLflow model, in any of the forms that MLflow passes on, as rows of known fields."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from stenocode.errors import StenoError


def _plain(value: Any) -> Any:
    """MLflow's scoring server wraps JSON values in NumPy arrays."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def rows(given: Any) -> list[Any]:
    """From a data frame, a list of rows, one row, or a dictionary of columns."""
    given = given.to_dict("records") if hasattr(given, "columns") else _plain(given)
    if isinstance(given, dict) and given and all(isinstance(column, list) for column in given.values()):
        if len(set(map(len, given.values()))) > 1:
            raise StenoError("The columns differ in length; give each a value for every row.")
        return [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]
    if isinstance(given, dict) and (lists := [column for column in given.values() if isinstance(column, list)]):
        return rows({key: each if isinstance(each, list) else [each] * len(lists[0]) for key, each in given.items()})
    return list(map(_plain, given)) if isinstance(given, Iterable) and not isinstance(given, dict | str) else [given]


def _is_missing(value: Any) -> bool:
    """A data frame gives None, NaN or pandas' NA for a field that a row lacks. Only those do not equal themselves."""
    return value is None or (value == value) is not True


def fields(row: Any, known: Collection[str]) -> dict[str, Any]:
    """The fields that have a value. An unknown one is refused, since a misspelled field would go unheeded."""
    if not isinstance(row, Mapping):
        raise StenoError(f"A row is a {type(row).__name__}; pass dictionaries or a data frame.")
    for name in row:
        if name not in known:
            close = difflib.get_close_matches(str(name).lower(), known, 1)
            step = f"did you mean {close[0]!r}?" if close else f"the fields are {', '.join(known)}."
            raise StenoError(f"A row has the unknown field {name!r}; {step}")
    return {name: value for name, value in _plain(row).items() if not _is_missing(value)}
