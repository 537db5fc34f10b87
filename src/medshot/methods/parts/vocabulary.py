"""A tagger whose word embeddings are learned from the examples alone."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from medshot.methods.parts.fitting import fit
from medshot.methods.parts.tagger import Tagger, Task
from medshot.methods.parts.tags import Words

_PADDING, _UNKNOWN = 0, 1


class VocabularyTagger(Tagger):
    """`data` counts the training words. Those seen once often stand in for unknown ones."""

    keeps = "every word of the examples"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._numbers = {word: number for number, word in enumerate(self.data, _UNKNOWN + 1)}
        self._is_rare = torch.tensor([False, False, *(count == 1 for count in self.data.values())])
        self.embedding = nn.Embedding(len(self._is_rare), self.settings.embedding_width, _PADDING)

    @classmethod
    def learn(cls, task: Task) -> Self:
        counts = Counter(word for sentence in task.examples.sentences for word in sentence.words)
        tagger = cls(task.settings, task.examples.labels, {}, dict(sorted(counts.items())))
        fit(tagger, task)
        return tagger

    def embed(self, sentences: Sequence[Words]) -> Tensor:
        rows = [torch.tensor([self._numbers.get(word, _UNKNOWN) for word in s]) for s in sentences]
        numbers = pad_sequence(rows, batch_first=True)
        if self.training:
            hidden = torch.rand(numbers.shape) < self.settings.unknown_rate
            numbers[hidden & self._is_rare[numbers]] = _UNKNOWN
        embedded: Tensor = self.embedding(numbers.to(self.device))
        return embedded
