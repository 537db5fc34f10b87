"""ProtoNER (Fritzler, Logacheva and Kretov 2019): a prototypical network for each label."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from medshot.core.errors import warn
from medshot.core.labels import folded
from medshot.core.memory import remembering
from medshot.methods.bert import BERT
from medshot.methods.parts.crf import Crf
from medshot.methods.parts.encoder import WordEncoder
from medshot.methods.parts.fitting import fit
from medshot.methods.parts.layers import run_packed
from medshot.methods.parts.tagger import Count, Found, Rate, Settings, Share, Tagger, Task
from medshot.methods.parts.tags import Corpus, Sentence, Words, merged, word_mask

_ABSENT = -100.0
_WORD_BYTES = 30


class ProtoSettings(Settings):
    encoder: str = BERT
    epochs: Count = 16
    episodes: Count = 300  # In an epoch.
    source_epochs: Count = 5  # Of the ordinary tagger that comes first.
    learning_rate: Rate = 3e-3
    decay: bool = False
    target_sentences: Count = 20  # With the label.
    source_support: Count = 40
    queries: Count = 60
    character_width: Count = 16
    filters: Count = 128
    hidden_width: Count = 200
    layers: Count = 2
    width: Count = 64
    dropout: Share = 0.5


class Episode(NamedTuple):
    support: list[Sentence]
    queries: list[Sentence]


class _Featured(Tagger):
    """A tagger on ProtoNER's network: frozen word vectors and a character CNN, then a BiLSTM."""

    def __init__(self, settings: ProtoSettings, labels: list[str], encoder: WordEncoder) -> None:
        super().__init__(settings, labels, {})
        self._frozen = encoder.frozen  # Not a submodule, so that it is saved only once.
        inputs, hidden = encoder.width + settings.filters, settings.hidden_width
        between = settings.dropout * (settings.layers > 1)
        self.network: Any = nn.ModuleDict(
            {
                "characters": nn.Embedding(256, settings.character_width, 0),
                "filters": nn.Conv1d(settings.character_width, settings.filters, 3, padding=1),
                "recurrent": nn.LSTM(inputs, hidden, settings.layers, True, True, between, True),
                "output": nn.Linear(2 * hidden, settings.width),
            }
        )
        self.dropout, self.crf = nn.Dropout(settings.dropout), Crf(self.tags, edges=False)

    def features(self, sentences: Sequence[Words]) -> Tensor:
        network, words = self.network, [word for sentence in sentences for word in sentence]
        spelling = [torch.tensor(list(word.encode()[:_WORD_BYTES])) for word in words]
        characters = pad_sequence(spelling, batch_first=True).to(self.device)
        filtered = (
            network.filters(network.characters(characters).mT).relu() * (characters > 0)[:, None]
        )
        shapes = pad_sequence(filtered.amax(2).split(list(map(len, sentences))), batch_first=True)
        inputs = self.dropout(torch.cat([self._frozen(sentences), shapes], 2))
        return network.output(self.dropout(run_packed(network.recurrent, inputs, sentences)))


class _Ordinary(_Featured):
    def __init__(self, settings: ProtoSettings, labels: list[str], encoder: WordEncoder) -> None:
        super().__init__(settings, labels, encoder)
        self.head = nn.Linear(settings.width, len(self.tags))

    def emissions(self, sentences: Sequence[Words]) -> Tensor:
        return self.head(self.features(sentences))


class OneLabel(_Featured):
    """B and I have prototypes. O has none, only a learned logit."""

    prototypes: Tensor
    present: Tensor

    def __init__(self, settings: ProtoSettings, label: str, encoder: WordEncoder) -> None:
        super().__init__(settings, [label], encoder)
        self.sharpness, self.outside = (
            nn.Parameter(torch.ones(2)),
            nn.Parameter(torch.tensor([-4.0])),
        )
        self.register_buffer("prototypes", torch.zeros(2, settings.width))
        self.register_buffer("present", torch.zeros(2, dtype=torch.bool))
        self.support: list[Sentence] = []  # Only while learning.

    def look_at(self, support: Sequence[Sentence]) -> None:
        sentences = [sentence.words for sentence in support]
        mask = word_mask(sentences, self.device)
        members = (
            functional.one_hot(self.tags.batch(support).to(self.device)[mask], 3).T[1:].float()
        )
        counts = members.sum(1, keepdim=True)
        self.prototypes = members @ self.features(sentences)[mask] / counts.clamp(min=1)
        self.present = counts[:, 0] > 0

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.support and not mode:
            with torch.no_grad():
                self.look_at(self.support)
        return self

    def logits(self, features: Tensor) -> Tensor:
        distances = (features[..., None, :] - self.prototypes).square().sum(-1)
        inside = (-self.sharpness * distances).masked_fill(~self.present, _ABSENT)
        return torch.cat([self.outside.expand(*inside.shape[:-1], 1), inside], -1)

    def emissions(self, sentences: Sequence[Words]) -> Tensor:
        return self.logits(self.features(sentences))

    def forward(self, episode: Episode) -> Tensor:  # type: ignore[override]
        self.look_at(episode.support)
        answerable = [
            sentence
            for sentence in episode.queries
            if self.present[1] or all(stop - start == 1 for start, stop, _ in sentence.mentions)
        ]
        return super().forward(answerable or episode.support)


class ProtoNer(Tagger):
    """The labels' networks work apart, so their mentions may overlap."""

    Settings = ProtoSettings
    reuses = ("protoner",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        encoder = self.encoders.words.requires_grad_(False)
        self.singles: Any = nn.ModuleList(OneLabel(self.settings, n, encoder) for n in self.labels)
        # The network after training on a source, kept for reuse if `data` says that there is one.
        self.warmed = _Featured(self.settings, [], encoder).network if self.data else None

    @classmethod
    def learn(cls, task: Task) -> Self:
        settings, labels = task.settings, task.examples.labels
        earlier = task.earlier.warmed if task.earlier else None
        encoder = (
            task.earlier.encoders.words if task.earlier else WordEncoder.fetch(settings.encoder)
        )
        tagger = cls(settings, labels, {"words": encoder}, bool(earlier or task.sources))
        tagger.to(task.device)
        outside = without(merged(task.sources), labels)
        if tagger.warmed is not None:
            tagger.warmed.load_state_dict(
                (earlier or _warm_up(task, outside, encoder)).state_dict()
            )
        if not task.sources:
            warn("with no source corpus, ProtoNER draws its training episodes from the examples")
        for number, single in enumerate(tagger.singles):
            source = outside if task.sources else without(task.examples, single.labels)
            single.network.load_state_dict(
                (tagger.warmed or _warm_up(task, source, encoder)).state_dict()
            )
            random = Random(f"{task.seed} {number}")
            sentences = [sentence.keeping([number]) for sentence in task.examples.sentences]
            single.support, empty = _target_data(sentences, single.labels[0], settings, random)
            if single.support:
                draw = partial(draw_episodes, single.support, empty, source.sentences, settings)
                dev = [sentence.keeping([number]) for sentence in task.dev]
                fit(single, replace(task, dev=dev), batches_of=draw)
            single.support = []
        return tagger.eval()

    def predict(self, sentences: Sequence[Words]) -> list[list[Found]]:
        with remembering():
            each = [single.predict(sentences) for single in self.singles]
        return [
            sorted(m._replace(label=label) for label, found in enumerate(by_label) for m in found)
            for by_label in zip(*each, strict=True)
        ]


def without(corpus: Corpus, labels: Sequence[str]) -> Corpus:
    erased = set(map(folded, labels))
    kept = [number for number, label in enumerate(corpus.labels) if folded(label) not in erased]
    return Corpus([corpus.labels[n] for n in kept], [s.keeping(kept) for s in corpus.sentences])


def _warm_up(task: Task, source: Corpus, encoder: WordEncoder) -> nn.Module:
    ordinary = _Ordinary(task.settings, source.labels, encoder)
    if source.labels:
        settings = task.settings.model_copy(update={"epochs": task.settings.source_epochs})
        fit(ordinary, replace(task, settings=settings, examples=source, dev=[]))
    return ordinary.network


def _target_data(
    sentences: list[Sentence], label: str, settings: ProtoSettings, random: Random
) -> tuple[list[Sentence], list[Sentence]]:
    """Some sentences with the label, and some without, in about their natural proportion."""
    marked, empty = [s for s in sentences if s.mentions], [s for s in sentences if not s.mentions]
    most = settings.target_sentences
    if len(marked) > most:
        warn(
            f"ProtoNER uses {most} of the {len(marked):,} sentences with {label} (target_sentences)"
        )
    return _some(marked, most, random), _some(
        empty, max(50, 10 * len(empty) // max(len(marked), 1)), random
    )


def draw_episodes(
    marked: list[Sentence],
    empty: list[Sentence],
    source: list[Sentence],
    settings: ProtoSettings,
    random: Random,
) -> list[Episode]:
    """Half are of the target label, and half of a source label, chosen by its count of words."""
    source = random.sample(source, len(source))
    supports, queries = source[::2], source[1::2]
    sizes: Counter[int] = Counter()
    for start, stop, label in (mention for s in supports for mention in s.mentions):
        sizes[label] += stop - start
    having = {label: [s for s in supports if s.has([label])] for label in sizes}
    episodes = []
    for _ in range(settings.episodes):
        if sizes and random.random() < 0.5:
            [label] = random.choices(list(sizes), list(sizes.values()))
            parts = (having[label], settings.source_support), (queries, settings.queries)
            drawn = ([s.keeping([label]) for s in _some(*part, random)] for part in parts)
            episodes.append(Episode(*drawn))
        else:
            order, half = random.sample(marked, len(marked)), (len(marked) + 1) // 2
            rest = (order[half:] or order) + empty
            episodes.append(Episode(order[:half], _some(rest, settings.queries, random)))
    return episodes


def _some(sentences: list[Sentence], most: int, random: Random) -> list[Sentence]:
    return random.sample(sentences, min(most, len(sentences)))
