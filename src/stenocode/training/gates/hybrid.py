"""The paper's hybrid gate: the backbone's embedding of the context, joined with an MLP over the tabular features."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import torch
from torch import nn

from stenocode import progress, settings
from stenocode.gates.features import CATEGORICAL
from stenocode.gates.gate import squash
from stenocode.languages import LANGUAGES
from stenocode.training.gates import classifier, comparison, effects
from stenocode.training.gates.dataset import Split
from stenocode.training.gates.effects import Mask, Numbers

_STEPS = 80


class Hybrid(nn.Module):
    def __init__(self, tabular_width: int, embedding_width: int) -> None:
        super().__init__()
        self.tabular = nn.Sequential(nn.Linear(tabular_width, 32), nn.GELU(), nn.Dropout(0.2), nn.Linear(32, 16))
        # A few thousand rows cannot pin down hundreds of inputs, hence the dropout and the narrow layer.
        self.context = nn.Sequential(nn.Dropout(0.5), nn.Linear(embedding_width, 8))
        self.head = nn.Sequential(nn.GELU(), nn.Linear(24, 1))

    def forward(self, tabular: torch.Tensor, embedding: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.head(torch.cat([self.tabular(tabular), self.context(embedding)], dim=1))
        return logits[:, 0]


def _tabular(rows: pl.DataFrame, names: Sequence[str]) -> Numbers:
    categories = rows.select(name for name in names if name in CATEGORICAL).to_dummies().to_numpy()
    numbers = rows.select(name for name in names if name not in CATEGORICAL).cast(pl.Float64).to_numpy()
    return np.hstack([categories, np.nan_to_num(squash(numbers)), np.isnan(numbers)])


def _standardized(values: Numbers, train: Mask) -> torch.Tensor:
    scaled = (values - values[train].mean(axis=0)) / (values[train].std(axis=0) + 1e-6)
    return torch.from_numpy(scaled.clip(-4, 4) * (values[train].std(axis=0) > 0)).float()


def _predict(rows: pl.DataFrame, tabular: Numbers, embeddings: Numbers, train: Mask, test: Mask) -> Numbers:
    torch.manual_seed(0)
    table = _standardized(tabular, train)
    context = _standardized(embeddings, train) * 4 / embeddings.shape[1] ** 0.5  # Of one length, whatever the backbone.
    model = Hybrid(table.shape[1], context.shape[1])
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-3, weight_decay=1.0)
    labels = torch.tensor(rows["accepted"].to_numpy()[train]).float()
    loss = nn.BCEWithLogitsLoss(torch.tensor(classifier.weights(rows.filter(train))).float())
    inputs, unseen = ([part[torch.tensor(chosen)] for part in (table, context)] for chosen in (train, test))
    for _ in range(_STEPS):
        optimizer.zero_grad()
        loss(model(*inputs), labels).backward()
        optimizer.step()
    with torch.no_grad():
        return np.asarray(model.eval()(*unseen), dtype=np.float64)


def compare(
    rows: pl.DataFrame, split: Split, contexts: pl.DataFrame, embed: Callable[[str, str], Any]
) -> dict[str, Any]:
    """The hybrid's AUC beside CatBoost's, both fitted and judged on the rows that have context, in the same folds."""
    torch.set_num_threads(settings.threads())
    positions = contexts["position"].to_numpy()
    pairs = list(zip(contexts["context"], rows["language"].gather(positions), strict=True))
    embeddings = np.array(
        [
            embed(context, language if language in LANGUAGES else "java")
            for context, language in progress.track(pairs, "Embedding contexts")
        ]
    )
    rows, split = rows[positions], split.of(positions)
    result: dict[str, Any] = {"rows": len(rows)}
    for stage, names in comparison.STAGES.items():
        seen = comparison.seen_by(stage, rows)
        judged = seen & split.held_out
        scores = {
            "hybrid": comparison.out_of_fold(seen, split, partial(_predict, rows, _tabular(rows, names), embeddings)),
            "catboost": comparison.catboost_scores(rows, stage, seen, split),
        }
        result[stage] = {
            name: effects.auc(rows.filter(judged), values[judged], split.unit[judged])
            for name, values in scores.items()
        }
    return result
