"""The networks of pre-training together, and their loss."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from medshot.span.terms import N_FLAGS
from medshot.training.network import SPAN_WIDTH, span_logits
from medshot.training.pretrained import bfloat16_if_native
from medshot.training.recipe.batches import Batch
from medshot.training.recipe.kinds import Kind
from medshot.training.weights import Weights

_MASKED_PIECES = 0.05
_WINDOWS_WITHOUT_FLAGS = 0.2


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
        masked = (torch.rand(batch.pieces.shape) < _MASKED_PIECES) & (batch.word_of_piece > 0)
        traits = batch.traits.clone()
        traits[torch.rand(len(traits)) < _WINDOWS_WITHOUT_FLAGS, :, :N_FLAGS] = 0
        with bfloat16_if_native(traits.device):
            spans = self.spans(
                self.weights.table[batch.pieces] * ~masked[:, :, None],
                batch.word_of_piece,
                traits,
                batch.first,
                batch.last,
                batch.word_of_piece >= 0,
            )
        logits = span_logits(spans, self._label_vectors(batch.kinds))
        loss = functional.binary_cross_entropy_with_logits(
            logits, batch.targets, batch.weights, reduction="sum"
        )
        return loss / (batch.targets.sum() + 40)

    def _label_vectors(self, rows: list[int]) -> Tensor:
        kinds = [self.kinds[row] for row in rows]
        names = [kind.names[int(torch.randint(len(kind.names), ()))] for kind in kinds]
        vectors = self.name_vectors(names) + self.offsets[rows] * (torch.rand(len(rows), 1) < 0.5)
        own = [column for column, kind in enumerate(kinds) if kind.role == "default"]
        vectors[own] = self.defaults[[self.default_labels.index(names[column]) for column in own]]
        return vectors
