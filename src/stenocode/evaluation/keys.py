"""What a line costs in keys, repairs included. Typing it in full costs its stripped length and Enter."""

import re
from difflib import SequenceMatcher

import polars as pl

from stenocode.evaluation import metrics
from stenocode.evaluation.metrics import Figure

SURE = 0.8
_ALTERNATIVES = 3
_KEYS_TO_REACH = 3
_PIECE = re.compile(r"\w+|\s+|.")
_FULL = pl.col("truth").str.strip_chars().str.len_chars().cast(pl.Int64) + 1


def repair(answer: str, truth: str, rank: int) -> int:
    """A key for each step to the right alternative, or else those to reach each wrong place and type its text."""
    if 1 <= rank <= _ALTERNATIVES:
        return rank - 1
    got, wanted = _PIECE.findall(answer.strip()), _PIECE.findall(truth.strip())
    changes = SequenceMatcher(None, got, wanted, autojunk=False).get_opcodes()
    return sum(
        _KEYS_TO_REACH + len("".join(wanted[start:end])) for kind, _, _, start, end in changes if kind != "equal"
    )


def with_costs(results: pl.DataFrame) -> pl.DataFrame:
    """Of expansions. The typist looks at a line that was shortened or changed, and at each alternative."""
    repairs = pl.Series([repair(*row) for row in results.select("answer", "truth", "rank").rows()], dtype=pl.Int64)
    steps = pl.when(pl.col("rank").is_between(1, _ALTERNATIVES)).then(pl.col("rank")).otherwise(_ALTERNATIVES)
    is_plain = (pl.col("typed") == pl.col("truth")) & (pl.col("rank") == 1)
    typed = pl.col("typed").str.strip_chars().str.len_chars().cast(pl.Int64) + 1  # The expand key stands in for Enter.
    return results.with_columns(keys=typed + repairs, repairs=repairs, looks=pl.when(is_plain).then(0).otherwise(steps))


def saved(results: pl.DataFrame) -> dict[str, Figure]:
    """Of lines with their `keys` and `looks`."""
    return {
        "keys_saved": metrics.mean(results, 1 - pl.col("keys") / _FULL, _FULL),
        "looks_per_line": metrics.mean(results, pl.col("looks"), pl.lit(1.0)),
    }


def of_expansions(results: pl.DataFrame) -> dict[str, Figure]:
    costed, rank = with_costs(results), pl.col("rank")
    return {
        "accuracy": metrics.mean(costed, rank == 1),
        "top3": metrics.mean(costed, rank.is_between(1, _ALTERNATIVES)),
        "wrong_and_sure": metrics.mean(costed, (rank != 1) & (pl.col("probability") >= SURE)),
        "typed_less": metrics.mean(costed, 1 - (pl.col("keys") - pl.col("repairs")) / _FULL, _FULL),
        "lost_to_repairs": metrics.mean(costed, pl.col("repairs") / _FULL, _FULL),
        **saved(costed),
    }


def gain(before: pl.DataFrame, after: pl.DataFrame) -> Figure:
    """The change in the share of keys saved. Both frames hold the same lines in the same order."""
    return metrics.mean(after.with_columns(spared=before["keys"] - after["keys"]), pl.col("spared") / _FULL, _FULL)
