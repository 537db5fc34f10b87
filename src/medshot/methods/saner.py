"""SANER (Nie et al. 2020): a Transformer whose words are augmented by similar words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from medshot.methods.bert import BERT
from medshot.methods.parts.crf import Crf
from medshot.methods.parts.encoder import WordEncoder
from medshot.methods.parts.fitting import fit, trainable
from medshot.methods.parts.layers import sinusoids
from medshot.methods.parts.neighbours import Neighbours, encoder_space, glove_space
from medshot.methods.parts.tagger import Count, Rate, Settings, Share, Tagger, Task
from medshot.methods.parts.tags import TagSet, Words, word_mask
from medshot.training.pretrained import bfloat16_if_native

_NONE, _UNTRAINED = 0, 1  # Rows of the neighbours' table that stay zero.


class SanerSettings(Settings):
    encoder: str = BERT
    similarity: str = "sentence-transformers/all-MiniLM-L6-v2"  # Or a GloVe file.
    epochs: Count = 50
    min_steps: int = 200
    learning_rate: Rate = 1e-4
    warm_up: Share = 0.01
    layers: Count = 2
    heads: Count = 12
    head_width: Count = 128
    neighbours: Count = 10
    word_dropout: Share = 0.02
    input_dropout: Share = 0.5
    dropout: Share = 0.2
    output_dropout: Share = 0.4


class RelativeBlock(nn.Module):
    """TENER's block: signed offsets, unprojected keys, no scaling and no output projection."""

    def __init__(self, heads: int, head_width: int, dropout: float) -> None:
        super().__init__()
        width = heads * head_width
        self.queries_and_values = nn.Linear(width, 2 * width, bias=False)
        self.key_bias, self.offset_bias = (
            nn.Parameter(nn.init.xavier_normal_(torch.empty(heads, head_width))) for _ in range(2)
        )
        self.dropout = nn.Dropout(dropout)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), self.dropout, nn.Linear(2 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        queries, values, keys = (
            part.unflatten(2, self.key_bias.shape)
            for part in (*self.queries_and_values(states).chunk(2, 2), states)
        )
        places = torch.arange(states.shape[1], device=states.device)
        offsets = sinusoids((places - places[:, None]).flatten(), keys.shape[3])
        offsets = offsets.unflatten(0, (len(places), len(places)))
        scores = torch.einsum("bihd,bjhd->bhij", queries + self.key_bias, keys)
        scores = scores + torch.einsum("bihd,ijd->bhij", queries + self.offset_bias, offsets)
        attention = self.dropout(scores.masked_fill(~mask[:, None, None], -torch.inf).softmax(3))
        states = self.norms[0](
            states + torch.einsum("bhij,bjhd->bihd", attention, values).flatten(2)
        )
        return self.norms[1](states + self.dropout(self.feed_forward(states)))


def attend(states: Tensor, neighbours: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """The weights of each word's neighbours, and their weighted sum; zero if it has none."""
    scores = (neighbours @ states[..., None])[..., 0] / states.shape[-1] ** 0.5
    weights = scores.masked_fill(~present, -1e9).softmax(-1) * present
    return weights, (weights[..., None, :] @ neighbours)[..., 0, :]


class Saner(Tagger):
    """`data` has the candidate words, and which of them neighbour a word of the examples."""

    Settings = SanerSettings
    keeps = "every word of the examples"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        settings, data = self.settings, self.data
        width = settings.heads * settings.head_width
        self.encoders.requires_grad_(False)
        self.tags = TagSet("BIOES", len(self.labels))
        blank = torch.zeros(len(data["words"]), data["width"])
        self.neighbours = Neighbours(data["words"], blank, settings.neighbours)
        self._table_rows = {word: row for row, word in enumerate(data["trained"], _UNTRAINED + 1)}
        self._nearest: dict[str, list[int]] = {}
        self.table = nn.Embedding(len(self._table_rows) + 2, width)
        self.input = nn.Sequential(
            nn.Dropout(settings.input_dropout), nn.Linear(self.encoders.words.width, width)
        )
        self.blocks = nn.ModuleList(
            RelativeBlock(settings.heads, settings.head_width, settings.dropout)
            for _ in range(settings.layers)
        )
        self.gate, self.dropout = nn.Linear(2 * width, width), nn.Dropout(settings.dropout)
        self.output = nn.Sequential(
            self.dropout, nn.Dropout(settings.output_dropout), nn.Linear(2 * width, len(self.tags))
        )
        self.crf = Crf(self.tags)

    @classmethod
    def learn(cls, task: Task) -> Self:
        settings = task.settings
        encoders = {"words": WordEncoder.fetch(settings.encoder)}
        seen = sorted({word.lower() for s in task.examples.sentences for word in s.words})
        if Path(settings.similarity).is_file():
            words, vectors = glove_space(Path(settings.similarity))
        else:
            encoders["similarity"] = WordEncoder.fetch(settings.similarity).to(task.device)
            words, vectors = encoder_space(seen, encoders["similarity"])
        neighbours = Neighbours(words, vectors, settings.neighbours)
        trained = sorted({row for rows in neighbours(seen, None).values() for row in rows})
        data = {"words": words, "width": vectors.shape[1], "trained": trained}
        tagger = cls(settings, task.examples.labels, encoders, data)
        tagger.neighbours = neighbours
        parameters = trainable(tagger.to(task.device))
        optimiser = torch.optim.Adam(parameters, settings.learning_rate, (0.9, 0.99), fused=True)
        fit(tagger, task, optimiser, clip=nn.utils.clip_grad_value_)
        return tagger

    def emissions(self, sentences: Sequence[Words]) -> Tensor:
        mask, inputs = word_mask(sentences, self.device), self.encoders.words.frozen(sentences)
        if self.training:
            inputs = inputs * (torch.rand_like(inputs[:, :, :1]) >= self.settings.word_dropout)
        rows = self._neighbour_rows(sentences)
        with bfloat16_if_native(self.device):
            states = self.input(inputs)
            for block in self.blocks:
                states = block(states, mask)
            neighbours = self.table(rows) * (rows > _UNTRAINED)[..., None]
            summary = self.dropout(attend(states, neighbours, rows != _NONE)[1])
            gate = self.gate(torch.cat([states, summary], 2)).sigmoid()
            logits = self.output(torch.cat([gate * states, (1 - gate) * summary], 2))
        return logits.float().log_softmax(2)

    def _neighbour_rows(self, sentences: Sequence[Words]) -> Tensor:
        if len(self._nearest) > 200_000:
            self._nearest.clear()
        new = sorted({word.lower() for words in sentences for word in words} - self._nearest.keys())
        for word, found in self.neighbours(new, getattr(self.encoders, "similarity", None)).items():
            rows = [self._table_rows.get(row, _UNTRAINED) for row in found]
            self._nearest[word] = rows + [_NONE] * (self.settings.neighbours - len(rows))
        tables = [torch.tensor([self._nearest[word.lower()] for word in s]) for s in sentences]
        return pad_sequence(tables, batch_first=True).to(self.device)
