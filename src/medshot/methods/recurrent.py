"""Recurrent taggers, as in the Corona2 study. It gives no sizes, so these are our own."""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor, nn

from medshot.methods.parts.layers import run_packed
from medshot.methods.parts.tagger import Count, Settings, Share
from medshot.methods.parts.tags import Words
from medshot.methods.parts.vocabulary import VocabularyTagger


class RecurrentSettings(Settings):
    epochs: Count = 30
    min_steps: int = 300
    batch_size: Count = 16
    decay: bool = False
    embedding_width: Count = 100
    hidden_width: Count = 128
    layers: Count = 1
    dropout: Share = 0.3
    unknown_rate: Share = 0.5


class Rnn(VocabularyTagger):
    Settings = RecurrentSettings
    cell: ClassVar[Any] = nn.RNN
    directions: ClassVar[int] = 1

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        settings = self.settings
        sizes = settings.embedding_width, settings.hidden_width, settings.layers
        self.recurrent = self.cell(*sizes, batch_first=True, bidirectional=self.directions == 2)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(self.directions * settings.hidden_width, len(self.tags))

    def emissions(self, sentences: Sequence[Words]) -> Tensor:
        states = run_packed(self.recurrent, self.dropout(self.embed(sentences)), sentences)
        return self.output(self.dropout(states))


class Lstm(Rnn):
    cell = nn.LSTM


class BiLstm(Lstm):
    directions = 2
