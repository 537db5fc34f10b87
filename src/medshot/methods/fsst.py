"""FS-ST: L-TapNet with collapsed dependency transfer (Hou et al. 2020)."""

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any, Literal, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from medshot.core.errors import MedshotError, warn
from medshot.core.labels import as_words
from medshot.evaluation.sampling import greedy_sample
from medshot.methods.parts.collapsed import CollapsedTransitions
from medshot.methods.parts.crf import Transitions, crf_loss, viterbi
from medshot.methods.parts.encoder import WordEncoder
from medshot.methods.parts.fitting import fit, shuffled
from medshot.methods.parts.tagger import Count, Rate, Settings, Share, Tagger, Task
from medshot.methods.parts.tags import Corpus, Sentence, TagSet, Words, word_mask

_MOST_PAIRED_EXAMPLES = 500


class FewShotSettings(Settings):
    encoder: str = "google-bert/bert-base-uncased"
    batch_size: Count = 4
    learning_rate: Rate = 1e-5
    head_learning_rate: Rate = 1e-3  # Of the transitions and the emissions' scale.
    warm_up: Share = 0.1
    alpha: Share = 0.5
    beta: Share = 0.7
    pairwise: bool = True
    transitions: Literal["copy", "divide"] = "copy"
    episodes: Count = 100  # In an epoch, or one for each sentence if there are fewer.
    ways: Count = 5  # Labels in an episode, at most.
    shots: Count = 1
    queries: Count = 20
    most_labels: Count = 24  # Sizes the pool of reference vectors.


class Episode(NamedTuple):
    support: Corpus
    queries: list[Sentence]


def error_directions(prototypes: Tensor, references: Tensor) -> Tensor:
    others = (references.sum(0) - references) / (len(references) - 1)
    return functional.normalize(references - others) - functional.normalize(prototypes, dim=-1)


def onto_null_space(vectors: Tensor, errors: Tensor) -> Tensor:
    """Subtract the part that lies in the errors' span.

    The gradient must pass through this, or training makes all words alike. Unlike the SVD's, a
    linear solve's gradient is stable.
    """
    gram = errors @ errors.mT + 1e-5 * torch.eye(errors.shape[-2], device=errors.device)
    return vectors - vectors @ errors.mT @ torch.linalg.solve(gram, errors)


class FewShotTagger(Tagger):
    """`data` has the example sentences, which are the support set of every prediction."""

    Settings = FewShotSettings
    keeps = "every sentence of the examples"
    reuses = ("fs-st",)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        sentences = [Sentence(tuple(words), mentions) for words, mentions in self.data]
        self._support = Corpus(self.labels, sentences)
        self._fixed: tuple[Tensor | None, Tensor] | None = None
        pool = torch.empty(3 * (2 * self.settings.most_labels + 1), self.encoders.words.width)
        self.pool = nn.Parameter(nn.init.xavier_normal_(pool))
        self.scale = nn.Parameter(torch.rand(()))
        self.collapsed = CollapsedTransitions()

    @classmethod
    def learn(cls, task: Task) -> Self:
        settings, (labels, sentences) = task.settings, task.examples
        if task.earlier:
            pool_size = {"most_labels": task.earlier.settings.most_labels}
            settings = settings.model_copy(update=pool_size)
        if max(len(labels), settings.ways) > settings.most_labels:
            raise MedshotError(f"most_labels is {settings.most_labels}; train with a higher one")
        if settings.pairwise and len(sentences) > _MOST_PAIRED_EXAMPLES:
            raise MedshotError(
                f"pair-wise embedding reads each sentence with every example, so takes at most "
                f"{_MOST_PAIRED_EXAMPLES} example sentences; sample some, or set pairwise=false"
            )
        encoder = (
            task.earlier.encoders.words if task.earlier else WordEncoder.fetch(settings.encoder)
        )
        tagger = cls(settings, labels, {"words": encoder}, sentences).to(task.device)
        if task.earlier:
            tagger.load_state_dict(task.earlier.state_dict())
            return tagger.eval()
        if not task.sources:
            warn("with no source corpus, FS-ST draws its training episodes from the examples")
        domains, random = task.sources or [task.examples], Random(task.seed)
        number = min(settings.episodes, sum(len(domain.sentences) for domain in domains))
        episodes = [
            Episode(episode.support, batch)
            for episode in (
                _episode(random.choice(domains), settings, random) for _ in range(number)
            )
            for batch in shuffled(episode.queries, settings.batch_size, random)
        ]
        groups = [
            {"params": [*encoder.parameters(), tagger.pool]},
            {
                "params": [tagger.scale, *tagger.collapsed.parameters()],
                "lr": settings.head_learning_rate,
            },
        ]
        optimiser = torch.optim.Adam(groups, settings.learning_rate, fused=True)
        fit(tagger, task, optimiser, lambda random: random.sample(episodes, len(episodes)))
        return tagger

    def train(self, mode: bool = True) -> Self:
        self._fixed = None
        return super().train(mode)

    def forward(self, episode: Episode) -> Tensor:  # type: ignore[override]
        support, n_labels = episode.support, len(episode.support.labels)
        queries = [sentence.words for sentence in episode.queries]
        rows = torch.randperm(len(self.pool))[: 2 * n_labels + 1]
        emissions = self._emissions(queries, support, *self._describe(support, rows))
        tags, mask = TagSet("BIO", n_labels).batch(episode.queries), word_mask(queries, self.device)
        return crf_loss(emissions, tags, mask, self._transitions(n_labels))

    def emissions(self, sentences: Sequence[Words]) -> Tensor:
        self._fixed = self._fixed or self._describe(self._support, torch.arange(len(self.tags)))
        return self._emissions(sentences, self._support, *self._fixed)

    def best_tags(self, emissions: Tensor, mask: Tensor) -> Tensor:
        return viterbi(emissions, mask, self._transitions(len(self.labels)))

    def _transitions(self, n_labels: int) -> Transitions:
        return self.collapsed(n_labels, self.settings.transitions == "divide")

    def _describe(self, support: Corpus, rows: Tensor) -> tuple[Tensor | None, Tensor]:
        """What no query changes: the support words' vectors, unless paired, and the references."""
        encoder, alpha = self.encoders.words, self.settings.alpha
        names = [
            f"{role} {as_words(n).lower()}" for n in support.labels for role in ("begin", "inner")
        ]
        meanings = torch.stack([pieces[0] for pieces in encoder.pieces(["ordinary", *names])])
        references = (1 - alpha) * self.pool[rows] + alpha * meanings
        if self.settings.pairwise:
            return None, references
        return torch.cat(encoder([sentence.words for sentence in support.sentences])), references

    def _emissions(
        self, queries: Sequence[Words], support: Corpus, vectors: Tensor | None, references: Tensor
    ) -> Tensor:
        tag_set = TagSet("BIO", len(support.labels))
        tags = torch.tensor([tag for s in support.sentences for tag in tag_set.encode(s)])
        members = functional.one_hot(tags, len(tag_set)).T.to(references)
        means = members / members.sum(1, keepdim=True).clamp(min=1)
        encoder = self.encoders.words
        if vectors is None:
            own, each = zip(*(self._pairwise(q, support, means) for q in queries), strict=True)
            words, prototypes = pad_sequence(list(own), batch_first=True), torch.stack(each)
        else:
            words = (
                pad_sequence(encoder(queries), True) if self.training else encoder.frozen(queries)
            )
            prototypes = (means @ vectors)[None]
        centres = (1 - self.settings.beta) * prototypes + self.settings.beta * references
        projected = onto_null_space(centres, error_directions(prototypes, references))
        return 2 * self.scale * words @ projected.mT

    def _pairwise(self, query: Words, support: Corpus, means: Tensor) -> tuple[Tensor, Tensor]:
        """The query's word vectors, as a mean over its pairings, and the prototypes from them."""
        encoder = self.encoders.words
        others = [window for s in support.sentences for window in encoder.windows(s.words)]
        words, prototypes = [], []
        for window in encoder.windows(query):
            ours, theirs = zip(*encoder.paired([(window, other) for other in others]), strict=True)
            words.append(torch.stack(ours).mean(0))
            prototypes.append(means @ torch.cat(theirs))
        return torch.cat(words), torch.stack(prototypes).mean(0)


def _episode(domain: Corpus, settings: FewShotSettings, random: Random) -> Episode:
    present = sorted({label for s in domain.sentences for _, _, label in s.mentions})
    labels = random.sample(present, min(settings.ways, len(present)))
    sentences = [sentence.keeping(labels) for sentence in domain.sentences]
    counts = [Counter(label for _, _, label in sentence.mentions) for sentence in sentences]
    chosen = greedy_sample(counts, settings.shots, random)
    support = [sentences[index] for index in chosen]
    rest = [s for index, s in enumerate(sentences) if s.mentions and index not in chosen] or support
    queries = random.sample(rest, min(settings.queries, len(rest)))
    return Episode(Corpus([domain.labels[label] for label in labels], support), queries)
