"""Train a second, deeper encoder under the heads of the first, so that the two can teach as one."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from medshot.training.batches import Batch
from medshot.training.loop import Checkpoint, Step, train
from medshot.training.network import SpanNetwork
from medshot.training.recipe.imitation import real_words, unexplained, word_vectors
from medshot.training.recipe.mixture import Mixture
from medshot.training.recipe.objective import Objective
from medshot.training.recipe.pretrain import plan
from medshot.training.weights import Weights

_SAMPLE_BATCHES, _RIDGE = 30, 0.02
# Imitating the lead gives a quick start. Later it would hide what the partner knows better.
_PROGRESS, _IMITATION = (0.2, 0.35), (8, 1)


class _Adapted(SpanNetwork):
    def __init__(self, own: SpanNetwork, lead: SpanNetwork) -> None:
        super().__init__(own.encoder)
        self.roles, self.widths = lead.roles, lead.widths
        self.adapter = nn.Linear(own.roles.in_features, lead.roles.in_features)

    def words(
        self, embeddings: Tensor, word_of_piece: Tensor, traits: Tensor, mask: Tensor | None
    ) -> Tensor:
        adapted: Tensor = self.adapter(super().words(embeddings, word_of_piece, traits, mask))
        self.latest = adapted  # For the imitation loss.
        return adapted


class Partner(nn.Module):
    def __init__(self, lead: Weights, own: Weights, mixture: Mixture, seed: int) -> None:
        super().__init__()
        self.lead, self.seed = lead, seed
        self.objective = Objective(lead, mixture.kinds).requires_grad_(False)
        self.objective.offsets.requires_grad_(True)
        self.objective.spans = self.spans = _Adapted(own.spans, lead.spans)
        self.objective.weights = self.weights = replace(lead, table=own.table, spans=self.spans)
        self.batches = mixture.batches(lead.featuriser, seed, epoch=0)
        self._fit_adapter(own, [make() for make in self.batches[:_SAMPLE_BATCHES]])

    @torch.no_grad()
    def _fit_adapter(self, own: Weights, sample: list[Batch]) -> None:
        given, wanted = (torch.cat([_read(w, b) for b in sample]) for w in (own, self.lead))
        given = functional.pad(given, (0, 1), value=1).double()
        moments = given.T @ given
        moments += _RIDGE * moments.diag().mean() * torch.eye(len(moments))
        fitted = torch.linalg.solve(moments, given.T @ wanted.double())
        self.spans.adapter.weight.copy_(fitted[:-1].T)
        self.spans.adapter.bias.copy_(fitted[-1])

    def forward(self, numbered: tuple[int, Callable[[], Batch]]) -> Tensor:
        number, make = numbered
        batch = make()
        loss: Tensor = self.objective(lambda: batch)
        share = float(np.interp(number / len(self.batches), _PROGRESS, _IMITATION))
        given = real_words(self.spans.latest, batch.word_of_piece)
        return loss + share * unexplained(given, _read(self.lead, batch))

    def run(self, checkpoint: Checkpoint) -> Iterator[Step]:
        optimiser, schedule = plan(
            1,
            (self.spans.encoder.parameters(), 1.3e-4),
            ([self.spans.traits, *self.spans.adapter.parameters()], 7e-4),
            ([self.objective.offsets], 2e-3),
        )
        steps = list(enumerate(self.batches))
        return train(
            self, optimiser, lambda _: steps, schedule, seed=self.seed, checkpoint=checkpoint
        )


@torch.no_grad()
def _read(weights: Weights, batch: Batch) -> Tensor:
    embeddings = weights.table[batch.pieces]
    return word_vectors(weights.spans, embeddings, batch.word_of_piece, batch.traits)
