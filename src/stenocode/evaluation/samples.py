"""The sample lines that a report shows. A report is registered with its model, so they hold code and no text."""

import re
from typing import Any

import polars as pl

from stenocode.languages import LANGUAGES
from stenocode.languages.tokens import COMMENT, NUMBER, STRING, WORD

_ERRORS_PER_KIND = 4
_EXAMPLES_PER_MODE = 3  # Drawn at random, right or wrong, from lines that save at least this many characters:
_EXAMPLE_SAVING = 10
_LINE_START_CHARS = 80
_LONGEST_NUMBER = 3  # A longer one may be a PIN.
_WORD = re.compile(r"[^\W\d]\w*")


def code_only(before: str, text: str, language: str) -> str:
    """`text` with "…" for each string, comment and long number. It may start inside one that opens in `before`."""
    parts, end = [], -len(before)
    for kind, token in LANGUAGES[language].lex(before + text):
        end += len(token)
        if end > 0:
            hidden = kind == COMMENT or (kind == NUMBER and len(token) > _LONGEST_NUMBER)
            parts.append('"…"' if kind == STRING else "…" if hidden else token[-end:])
    return "".join(parts)


def without_echoes(answer: str, code: str, language: str) -> str:
    """A model may write, as if it were a name, a word that it has met in one of the code's strings or comments."""
    definition = LANGUAGES[language]
    tokens = definition.lex(code)
    said = {word for kind, token in tokens if kind in (STRING, COMMENT) for word in _WORD.findall(token)}
    said -= {token for kind, token in tokens if kind == WORD} | definition.keywords
    return _WORD.sub(lambda match: "…" if match[0] in said else match[0], answer)


def _shown(row: dict[str, Any]) -> dict[str, str]:
    before, language = row["before"], row["language"]
    start = max(before.rfind("\n") + 1, len(before) - _LINE_START_CHARS)
    typed = code_only(before[:start], before[start:] + row["typed"], language)
    truth, answer = (code_only(before, row[key], language) for key in ("truth", "answer"))
    return {"typed": typed, "truth": truth, "answer": without_echoes(answer, before + row["truth"], language)}


def errors(results: pl.DataFrame) -> list[dict[str, str]]:
    wrong = results.filter(pl.col("rank") != 1, pl.col("answer") != "").sample(fraction=1, shuffle=True, seed=0)
    chosen = wrong.filter(pl.int_range(pl.len()).over("language", "task") < _ERRORS_PER_KIND)
    rows = chosen.sort("language", "task", "path").to_dicts()
    return [{key: row[key] for key in ("language", "task", "path")} | _shown(row) for row in rows]


def examples(results: pl.DataFrame) -> list[dict[str, str]]:
    shortened = pl.col("truth").str.len_chars() - pl.col("typed").str.len_chars() >= _EXAMPLE_SAVING
    lines = results.filter(pl.col("task").is_in(["hurried", "letters", "shorthand"]), shortened)
    drawn = lines.sample(fraction=1, shuffle=True, seed=0)
    chosen = drawn.filter(pl.int_range(pl.len()).over("task") < _EXAMPLES_PER_MODE).sort("task", maintain_order=True)
    return [{"task": row["task"]} | _shown(row) for row in chosen.to_dicts()]
