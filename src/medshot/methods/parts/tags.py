"""Sentences with flat mentions, and their tags as numbers."""

from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from medshot.core.tags import decode_tags

Words = tuple[str, ...]
Mention = tuple[int, int, int]  # Start, stop and label.


class Sentence(NamedTuple):
    words: Words
    mentions: Sequence[Mention]

    def has(self, labels: Container[int]) -> bool:
        return any(label in labels for _, _, label in self.mentions)

    def keeping(self, labels: Sequence[int]) -> "Sentence":
        """With only these labels, numbered by their order here."""
        kept = [(a, b, labels.index(label)) for a, b, label in self.mentions if label in labels]
        return Sentence(self.words, kept)


class Corpus(NamedTuple):
    labels: list[str]
    sentences: list[Sentence]


def merged(corpora: Sequence[Corpus]) -> Corpus:
    labels = sorted({label for corpus in corpora for label in corpus.labels})
    sentences = [
        Sentence(words, [(a, b, labels.index(corpus.labels[label])) for a, b, label in mentions])
        for corpus in corpora
        for words, mentions in corpus.sentences
    ]
    return Corpus(labels, sentences)


class TagSet:
    """Tag 0 is O. Then come the first label's tags, in the scheme's order, and so on."""

    def __init__(self, scheme: Literal["IO", "BIO", "BIOES"], n_labels: int) -> None:
        self._roles = scheme.replace("O", "")
        self.names = [
            "O",
            *(f"{role}-{label}" for label in range(n_labels) for role in self._roles),
        ]
        self._numbers = {name: number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    def encode(self, sentence: Sentence) -> list[int]:
        tags = [0] * len(sentence.words)
        for start, stop, label in sentence.mentions:
            roles = ["I"] * (stop - start)
            if "B" in self._roles:
                roles[0] = "B"
            if "E" in self._roles:
                roles[-1] = "E" if len(roles) > 1 else "S"
            tags[start:stop] = [self._numbers[f"{role}-{label}"] for role in roles]
        return tags

    def batch(self, sentences: Sequence[Sentence]) -> Tensor:
        return pad_sequence([torch.tensor(self.encode(s)) for s in sentences], batch_first=True)

    def decode(self, tags: Sequence[int]) -> list[Mention]:
        return [(a, b, int(label)) for a, b, label in decode_tags([self.names[t] for t in tags])]

    def may_follow(self, before: str, after: str) -> bool:
        """The edges of a sentence count as O."""
        is_open, goes_on = before[0] in "BI", after[0] in "IE"
        if goes_on and "B" in self._roles:
            return is_open and before[2:] == after[2:]
        return not (is_open and "E" in self._roles)


def word_mask(sentences: Sequence[Words], device: torch.device) -> Tensor:
    lengths = torch.tensor(list(map(len, sentences)), device=device)
    return torch.arange(int(lengths.max()), device=device) < lengths[:, None]
