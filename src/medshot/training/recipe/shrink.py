"""Distil span models that share their heads into one with fewer pieces and narrower layers."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from random import Random

import torch
from torch import Tensor, nn

from medshot.span.features import Features, Featuriser
from medshot.span.terms import N_FLAGS
from medshot.training.batches import group_examples, padded
from medshot.training.loop import Checkpoint, Schedule, Step, train
from medshot.training.pretrained import bfloat16_if_native
from medshot.training.recipe.imitation import unexplained, word_vectors
from medshot.training.recipe.merging import GrowingTable, frequent_merges, with_merges
from medshot.training.recipe.mixture import TOKENISED, Mixture
from medshot.training.recipe.narrowing import narrow
from medshot.training.weights import Weights

_NEURONS, _SAMPLE_BATCHES = 768, 50
_WINDOWS_WITHOUT_FLAGS = 0.1
_BENCHMARK = "maccrobat"  # Speed is measured on its text, so it has no say in the merges.


class Shrinking(nn.Module):
    """A copy of the first teacher learns their mean word vectors, which takes no labels."""

    def __init__(self, teachers: Sequence[Weights], mixture: Mixture, seed: int) -> None:
        super().__init__()
        self.teachers, self.mixture, self.seed = teachers, mixture, seed
        torch.manual_seed(seed)
        teacher = teachers[0]
        texts = mixture.epoch(Random(seed), unlabelled=True)
        plain = teacher.featuriser
        merges = frequent_merges((d.text for corpus, d in texts if corpus != _BENCHMARK), plain)
        self.featuriser = Featuriser(plain.tokenizer, plain.terms, merges)
        self.table = GrowingTable(teacher.table[: plain.tokenizer.get_vocab_size()], merges)
        self.spans = deepcopy(teacher.spans).requires_grad_(True)
        self.spans.roles.requires_grad_(False)
        sample = map(padded, self.batches_of(-1)[:_SAMPLE_BATCHES])
        narrow(
            self.spans.encoder,
            _NEURONS,
            lambda: [word_vectors(self.spans, self.table(ids), *rest) for ids, *rest in sample],
        )

    def batches_of(self, epoch: int) -> list[list[Features]]:
        random = Random(f"{self.seed} shrinking {epoch}")
        documents = self.mixture.epoch(random, unlabelled=True)
        groups = group_examples(documents, self.teachers[0].featuriser, random, TOKENISED)
        return [[example.features for example in examples] for _, examples in groups]

    def forward(self, windows: list[Features]) -> Tensor:
        pieces, word_of_piece, traits = padded(windows)
        traits[torch.rand(len(traits)) < _WINDOWS_WITHOUT_FLAGS, :, :N_FLAGS] = 0
        with torch.no_grad():
            each = [
                word_vectors(t.spans, t.table[pieces], word_of_piece, traits) for t in self.teachers
            ]
        pieces, word_of_piece, _ = padded(with_merges(w, self.featuriser) for w in windows)
        given = word_vectors(self.spans, self.table(pieces), word_of_piece, traits)
        pair = given, torch.stack(each).mean(0)
        with bfloat16_if_native(given.device):  # What the spans take from a word counts twice.
            taken = [self.spans.roles(words) for words in pair]
        return (unexplained(*pair) + unexplained(*taken)) / 2

    def run(self, checkpoint: Checkpoint) -> Iterator[Step]:
        groups = [
            {"params": [*self.spans.encoder.parameters(), self.spans.traits], "lr": 1.5e-4},
            {"params": [*self.table.shared.parameters()], "lr": 7e-4},
            {"params": [self.table.own], "lr": 1.5e-3},
        ]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True)
        schedule = Schedule(1, warm_up=0.02, decay=True, clip=list)
        return train(
            self, optimiser, self.batches_of, schedule, seed=self.seed, checkpoint=checkpoint
        )

    def trained(self) -> Weights:
        table = self.table.whole()
        return replace(self.teachers[0], featuriser=self.featuriser, table=table, spans=self.spans)
