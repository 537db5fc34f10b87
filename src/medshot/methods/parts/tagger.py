"""What a published method is: a network that learns from sentences and tags their words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn
from torch.nn import functional

from medshot.core.progress import Progress, silent
from medshot.methods.parts.crf import Crf
from medshot.methods.parts.encoder import WordEncoder
from medshot.methods.parts.tags import Corpus, Sentence, TagSet, Words, word_mask

Count = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """The hyper-parameters that every method has. Each gives them its own defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    epochs: Count = 3
    min_steps: int = 0  # More epochs are added to reach this.
    patience: Count = 5  # Checks on the dev notes without a gain, before stopping.
    batch_size: Count = 32
    learning_rate: Rate = 1e-3
    warm_up: Share = 0  # Of all the steps.
    decay: bool = True  # Linearly, to zero.
    clip: Rate = 5


@dataclass(frozen=True)
class Task:
    """What `learn` was given."""

    settings: Any
    examples: Corpus
    dev: list[Sentence] = field(default_factory=list)
    sources: list[Corpus] = field(default_factory=list)
    earlier: Any = None  # A tagger whose training on a source is to be reused.
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    seed: int = 0
    progress: Progress = silent


class Found(NamedTuple):
    start: int
    stop: int
    label: int
    score: float


class Tagger(nn.Module):
    """The constructor's arguments and the state dict are all that is saved of one."""

    Settings: ClassVar[type[Settings]]
    keeps: ClassVar[str] = ""  # What of the examples' text a saved model holds.
    reuses: ClassVar[tuple[str, ...]] = ()  # Whose source training; none if it takes no source.
    tags: TagSet
    crf: Crf | None

    def __init__(
        self, settings: Any, labels: list[str], encoders: dict[str, WordEncoder], data: Any = None
    ) -> None:
        super().__init__()
        self.settings, self.labels, self.data = settings, labels, data
        self.encoders: Any = nn.ModuleDict(encoders)
        self.tags, self.crf = TagSet("BIO", len(labels)), None

    @classmethod
    def learn(cls, task: Task) -> Self:
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def emissions(self, sentences: Sequence[Words]) -> Tensor:
        """A score for each sentence, word and tag."""
        raise NotImplementedError

    def best_tags(self, emissions: Tensor, mask: Tensor) -> Tensor:
        return emissions.argmax(2) if self.crf is None else self.crf.decode(emissions, mask)

    def forward(self, batch: Sequence[Sentence]) -> Tensor:
        """The loss."""
        sentences = [sentence.words for sentence in batch]
        emissions, mask = self.emissions(sentences), word_mask(sentences, self.device)
        tags = self.tags.batch(batch).to(self.device)
        if self.crf is None:
            return functional.cross_entropy(emissions[mask], tags[mask])
        return self.crf.loss(emissions, tags, mask)

    @torch.no_grad()
    def predict(self, sentences: Sequence[Words]) -> list[list[Found]]:
        """A mention's score is the mean softmax of its tags' emissions."""
        emissions = self.emissions(sentences)
        tags = self.best_tags(emissions, word_mask(sentences, self.device))
        chances = emissions.softmax(2).gather(2, tags[:, :, None])[:, :, 0]
        return [
            [
                Found(start, stop, label, sum(chance[start:stop]) / (stop - start))
                for start, stop, label in self.tags.decode(row[: len(words)])
            ]
            for words, row, chance in zip(sentences, tags.tolist(), chances.tolist(), strict=True)
        ]
