"""The networks of pre-training together, and their loss."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from medshot.training.batches import Batch, Kind
from medshot.training.loss import span_loss
from medshot.training.network import SPAN_WIDTH
from medshot.training.weights import Weights

_MASKED_PIECES = 0.05


class Objective(nn.Module):
    """Binary cross-entropy over spans and kinds.

    Half the time, a named kind's vector is its name's alone, which teaches finding by name. The
    other half it has an offset for its corpus too, as it would after fitting to examples. That
    rewards span vectors which keep whatever tells one corpus's conventions from another's.
    """

    meanings: Tensor

    def __init__(self, weights: Weights, kinds: Sequence[Kind]) -> None:
        super().__init__()
        self.weights, self.kinds = weights, kinds
        self.spans, self.names = weights.spans, weights.names
        self.offsets = nn.Parameter(torch.zeros(len(kinds), SPAN_WIDTH + 1))
        self.default_labels = list(dict.fromkeys(k.names[0] for k in kinds if k.role == "default"))
        names = sorted({name for kind in kinds for name in kind.names})
        self._name_rows = {name: row for row, name in enumerate(names)}
        with torch.no_grad():
            self.names.eval()
            pieces = (torch.tensor([weights.featuriser.name_pieces(name)]) for name in names)
            meanings = torch.cat([self.names.meaning(weights.table[ids]) for ids in pieces])
            self.register_buffer("meanings", meanings, persistent=False)
            starts = self.name_vectors(self.default_labels)
        for row, label in enumerate(self.default_labels):
            starts[row] = weights.labels.get(label, starts[row])
        self.defaults = nn.Parameter(starts)

    def name_vectors(self, names: Sequence[str]) -> Tensor:
        vectors: Tensor = self.names.head(self.meanings[[self._name_rows[name] for name in names]])
        return vectors

    def trained(self) -> Weights:
        labels = dict(zip(self.default_labels, self.defaults.detach(), strict=True))
        return replace(self.weights, labels=labels)

    def forward(self, make_batch: Callable[[], Batch]) -> Tensor:
        batch = make_batch()  # Made only now, as an epoch of targets would fill the memory.
        labels = self._label_vectors(batch.kinds)
        return span_loss(self.spans, self.weights.table, labels, batch, _MASKED_PIECES)

    def _label_vectors(self, rows: list[int]) -> Tensor:
        kinds = [self.kinds[row] for row in rows]
        names = [kind.names[int(torch.randint(len(kind.names), ()))] for kind in kinds]
        vectors = self.name_vectors(names) + self.offsets[rows] * (torch.rand(len(rows), 1) < 0.5)
        own = [column for column, kind in enumerate(kinds) if kind.role == "default"]
        vectors[own] = self.defaults[[self.default_labels.index(names[column]) for column in own]]
        return vectors
