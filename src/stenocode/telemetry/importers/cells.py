"""Reading a table's cells as people and spreadsheets write them. Each reader gives null for what it cannot read."""

from collections.abc import Callable
from typing import TypeAlias, get_args

import polars as pl

from stenocode.telemetry.events import Outcome

Reader: TypeAlias = Callable[[pl.Series], pl.Series]

_BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\\n"]
_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)
_OUTCOMES = (
    {name: name for name in get_args(Outcome)}
    | {word: "accepted" if value else "ignored" for word, value in _FLAGS.items()}
    | {
        "rejected": "ignored",
        "canceled": "cancelled",
        "dismissed": "cancelled",
        "partially_accepted": "partly_accepted",
    }
)
_ARMS = {"control": "control", "a": "control", "treatment": "treatment", "b": "treatment"}
_TIME_FORMATS = [
    f"{day} %H:%M{seconds}{zone}"
    for day in ("%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y")
    for seconds in (":%S%.f", "")
    for zone in ("%#z", "")
]


def _word(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars().str.to_lowercase()


def is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return cells.is_null() | ((cells.str.len_bytes() < 12) & _word(cells.str.head(12)).is_in(_BLANKS))
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null()


def code(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).replace("", None)


def label(cells: pl.Series) -> pl.Series:
    return _word(cells).replace("", None)


def flag(cells: pl.Series) -> pl.Series:
    return _word(cells).replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)


def outcome(cells: pl.Series) -> pl.Series:
    return _word(cells).str.replace_all("[ -]", "_").replace_strict(_OUTCOMES, default=None, return_dtype=pl.String)


def arm(cells: pl.Series) -> pl.Series:
    return _word(cells).replace_strict(_ARMS, default=None, return_dtype=pl.String)


def _number(cells: pl.Series, grouping: str, largest: float) -> pl.Series:
    """A number with a decimal point or comma. `grouping` has the marks that may stand between its thousands."""
    value = pl.first()
    if not cells.dtype.is_numeric():
        word = value.cast(pl.String).str.replace_all(r"[\s'’]", "").str.replace_all("\u2212", "-")
        for mark in grouping:
            grouped = word.str.contains(rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^{mark}\d]\d+)?$")
            word = pl.when(grouped).then(word.str.replace_all(mark, "", literal=True)).otherwise(word)
        scale = pl.when(word.str.ends_with("%")).then(100).otherwise(1)
        value = word.str.strip_suffix("%").str.replace(",", ".").cast(pl.Float64, strict=False) / scale
    value = value.cast(pl.Float64)
    return cells.to_frame().select(pl.when(value.abs() < largest).then(value)).to_series()


def with_decimal_points(table: pl.DataFrame, readers: dict[str, Reader]) -> pl.DataFrame:
    """Where scores are written 0,5 a time of 1.234 ms is over a second, and one of 1,234 ms is not."""
    texts = {name: reader for name, reader in readers.items() if table[name].dtype == pl.String}
    if not any(table[name].str.contains(r"\d,\d").any() for name, reader in texts.items() if reader is fraction):
        return table
    times = pl.col([name for name, reader in texts.items() if reader is milliseconds])
    return table.with_columns(times.str.replace_all(r"\.(\d{3})", "$1").str.replace(",", "."))


def fraction(cells: pl.Series) -> pl.Series:
    return _number(cells, "", 1e9)


def milliseconds(cells: pl.Series) -> pl.Series:
    return _number(cells, ",", 1e14)


def count(cells: pl.Series) -> pl.Series:
    return _number(cells, ",.", 2e9).round().cast(pl.Int64)


def moment(cells: pl.Series) -> pl.Series:
    """Milliseconds since 1970, from a date or a count of days, seconds or milliseconds. 01/02/2025 is not guessed."""
    if cells.dtype.is_temporal():
        return cells.dt.epoch("us") / 1000
    number = pl.lit(_number(cells, "", 1e14).fill_null(milliseconds(cells)))
    text = pl.first().cast(pl.String).str.strip_chars().str.replace_all("/", "-").str.replace(r"(\d)[Tt]", "$1 ")
    text = pl.when(text.str.contains(r"^\d{4}-|[. ]\d{4} ")).then(text.str.replace(r"\s*(UTC|[Zz])$", "+00:00"))
    dates = [text.str.to_datetime(form, strict=False, time_unit="us").dt.epoch("us") / 1000 for form in _TIME_FORMATS]
    # 1e11 is 1973 in milliseconds, and the year 5138 in seconds.
    epoch = pl.when(number < 1e11).then(number * 1000).otherwise(number)
    spreadsheet_days = number.is_between(40_000, 60_000).all()  # 2009 to 2064, counted from 1900.
    epoch = pl.when(spreadsheet_days).then(((number - 25_569) * 86_400).round() * 1000).otherwise(epoch)
    return cells.to_frame().select(pl.coalesce(epoch, *dates)).to_series()


def complaint(name: str, reader: Reader) -> str:
    expected: dict[Reader, str] = {
        moment: "a time such as 2025-03-31 14:05:09",
        outcome: "a known outcome, or true or false",
        flag: "true or false",
        arm: "control or treatment",
    }
    return f"{name} is not {expected.get(reader, 'a number')}"
