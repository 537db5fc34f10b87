"""A Transformer encoder (Vaswani et al. 2017) trained from scratch, as in the Corona2 study."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from medshot.core.errors import MedshotError
from medshot.methods.parts.layers import sinusoids
from medshot.methods.parts.tagger import Count, Rate, Settings, Share
from medshot.methods.parts.tags import Words, word_mask
from medshot.methods.parts.vocabulary import VocabularyTagger


class TransformerSettings(Settings):
    epochs: Count = 50
    min_steps: int = 300
    batch_size: Count = 16
    learning_rate: Rate = 5e-4
    warm_up: Share = 0.1
    embedding_width: Count = 128
    heads: Count = 4
    layers: Count = 2
    feed_forward_width: Count = 512
    dropout: Share = 0.1
    unknown_rate: Share = 0.5


class Transformer(VocabularyTagger):
    Settings = TransformerSettings

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        settings = self.settings
        if settings.embedding_width % settings.heads:
            raise MedshotError("embedding_width must be a multiple of heads")
        sizes = settings.embedding_width, settings.heads, settings.feed_forward_width
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(*sizes, settings.dropout, batch_first=True)
            for _ in range(settings.layers)
        )
        self.output = nn.Linear(settings.embedding_width, len(self.tags))

    def emissions(self, sentences: Sequence[Words]) -> Tensor:
        states, padding = self.embed(sentences), ~word_mask(sentences, self.device)
        states = states + sinusoids(
            torch.arange(states.shape[1], device=self.device), states.shape[2]
        )
        for block in self.blocks:
            states = block(states, src_key_padding_mask=padding)
        return self.output(states)
