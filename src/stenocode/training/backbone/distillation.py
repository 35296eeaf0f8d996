"""The teacher's side of distillation, and the loss."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from stenocode.training.backbone.transformer import Transformer

_SLICE = 256  # Positions whose teacher logits exist at one time.


def loss(hidden: Tensor, weight: Tensor, targets: Tensor, taught: Tensor | None = None, alpha: float = 0) -> Tensor:
    """The summed (1 - alpha) x cross-entropy + alpha x KL. Where `taught` is all zero, cross-entropy stands alone."""
    logits = functional.linear(hidden, weight).float()
    if taught is None:
        return functional.cross_entropy(logits, targets, reduction="sum")
    guess = logits.log_softmax(-1)
    cross_entropy = functional.nll_loss(guess, targets, reduction="none")
    divergence = (torch.xlogy(taught, taught) - taught * guess).sum(-1)
    return ((1 - alpha * taught.sum(-1)) * cross_entropy + alpha * divergence).sum()


class Spelling:
    """How a student with a smaller vocabulary spells its teacher's tokens. Unused tokens have no spelling."""

    def __init__(self, pieces: list[list[int]]) -> None:
        self.pieces = pieces
        self.lengths = np.array([len(spelled) for spelled in pieces])

    def rows(self, rows: np.ndarray) -> np.ndarray:
        """The same text in the student's tokens, cut to the same length."""
        return np.array([[piece for token in row for piece in self.pieces[token]][: len(row)] for row in rows.tolist()])


class Teacher:
    def __init__(self, folder: Path, spelling: Spelling | None, device: torch.device, dtype: torch.dtype) -> None:
        self._model = Transformer.load(folder).requires_grad_(False).to(device)
        self._model.freeze_as(dtype)
        self._spelling, self._weight = spelling, self._model.output_weight
        if spelling:
            # The output layer keeps only the tokens that the corpus uses, and each one's probability goes to the
            # first piece of its spelling. So the full logits are never computed, and a slice of the rest at a time.
            used = np.flatnonzero(spelling.lengths)
            self._weight = self._weight[used]
            self._first = torch.tensor([spelling.pieces[token][0] for token in used], device=device)

    @torch.no_grad()
    def probabilities(self, rows: np.ndarray, vocabulary: int) -> Tensor:
        """[rows x tokens, vocabulary] for the student's next tokens; zero inside one of the teacher's tokens."""
        device, length = self._weight.device, rows.shape[1] - 1
        if self._spelling is None:
            hidden = self._model(torch.tensor(rows[:, :-1], device=device))
            return functional.linear(hidden.flatten(0, 1), self._weight).float().softmax(-1)
        ends = self._spelling.lengths[rows[:, :-1]].cumsum(axis=1) - 1  # Each token's last position for the student.
        row, column = np.nonzero(ends < length)
        hidden = self._model(torch.tensor(rows[:, : column.max() + 1], device=device))[row, column]
        places = torch.tensor(row * length + ends[row, column], device=device)
        result = torch.zeros(len(rows) * length, vocabulary, device=device)
        for states, at in zip(hidden.split(_SLICE), places.split(_SLICE), strict=True):
            own = functional.linear(states, self._weight).float().softmax(-1)
            result[at] = own.new_zeros(len(at), vocabulary).scatter_add_(1, self._first.expand_as(own), own)
        return result
