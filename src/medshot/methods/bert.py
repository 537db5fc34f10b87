"""BERT (Devlin et al. 2019), fine-tuned whole under a linear layer, with or without a CRF."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from medshot.methods.parts.crf import Crf
from medshot.methods.parts.encoder import WordEncoder
from medshot.methods.parts.fitting import fit
from medshot.methods.parts.tagger import Rate, Settings, Share, Tagger, Task
from medshot.methods.parts.tags import Words

BERT = "google-bert/bert-base-cased"


class BertSettings(Settings):
    encoder: str = BERT
    min_steps: int = 100  # Three epochs of five examples are three steps, which teach nothing.
    learning_rate: Rate = 5e-5
    clip: Rate = 1
    dropout: Share = 0.1


class BertCrfSettings(BertSettings):
    crf_learning_rate: Rate = 1e-3


class BertLinear(Tagger):
    Settings = BertSettings

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        linear = nn.Linear(self.encoders.words.width, len(self.tags))
        self.output = nn.Sequential(nn.Dropout(self.settings.dropout), linear)

    @classmethod
    def learn(cls, task: Task) -> Self:
        settings = task.settings
        tagger = cls(settings, task.examples.labels, {"words": WordEncoder.fetch(settings.encoder)})
        tagger.to(task.device)
        groups = [{"params": [*tagger.encoders.parameters(), *tagger.output.parameters()]}]
        if tagger.crf is not None:
            groups.append({"params": [*tagger.crf.parameters()], "lr": settings.crf_learning_rate})
        fit(
            tagger,
            task,
            torch.optim.AdamW(groups, settings.learning_rate, weight_decay=0, fused=True),
        )
        return tagger

    def emissions(self, sentences: Sequence[Words]) -> Tensor:
        return self.output(pad_sequence(self.encoders.words(sentences), batch_first=True))


class BertCrf(BertLinear):
    Settings = BertCrfSettings

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.crf = Crf(self.tags)
