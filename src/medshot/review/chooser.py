"""Choose the passage that the model can learn most from, for each word that it takes to read."""

from collections import deque
from collections.abc import Container, Iterator
from itertools import islice
from threading import Lock
from typing import NamedTuple

import numpy as np

from medshot.core.words import split_words
from medshot.formats.project import Passage
from medshot.span.encoder import Floats
from medshot.span.fit import sigmoid, with_bias
from medshot.span.model import SpanModel, open_span_model, tempered
from medshot.span.terms import Indices

_BLOCK_PASSAGES, MOST_BLOCKS = 50, 40
_DOUBT = 0.02  # A span and label with less variance than this can teach nothing.
_GLANCE = 5  # What any passage costs to read, in words.


class _Block(NamedTuple):
    passages: list[Passage]
    keys: list[str]
    costs: Floats
    spans: Floats  # The likeliest of each passage.
    owners: Indices


class Chooser:
    """Keeps the span vectors of a changing sample of the passages, as a pool may be huge."""

    def __init__(self, passages: Iterator[Passage], base: SpanModel) -> None:
        self._passages, self._lock = passages, Lock()
        self._blocks: deque[_Block] = deque(maxlen=MOST_BLOCKS)
        # Whatever the bundled labels take for an entity is worth keeping, for a label yet to come.
        self._general = tempered(open_span_model().vectors)[
            : None if base.manifest.depth != "encoder" else 0
        ]

    def read_more(self, model: SpanModel) -> bool:
        """Take in another block, in place of the oldest if need be. False if none is left."""
        with self._lock:
            if not (passages := list(islice(self._passages, _BLOCK_PASSAGES))):
                return False
            labels = np.vstack([model.vectors, self._general])
            spans = [_likeliest(passage.text, model, labels) for passage in passages]
            costs = np.array(
                [_GLANCE + len(passage.text.split()) for passage in passages], np.float32
            )
            owners = np.arange(len(passages)).repeat(list(map(len, spans)))
            keys = [passage.key for passage in passages]
            self._blocks.append(_Block(passages, keys, costs, np.concatenate(spans), owners))
            return True

    def best(self, model: SpanModel, covariances: Floats, done: Container[str]) -> Passage | None:
        while True:
            choices = [
                (worth, passage)
                for block in self._blocks.copy()
                for worth, key, passage in zip(
                    _worth(block, model.vectors, covariances).tolist(),
                    block.keys,
                    block.passages,
                    strict=True,
                )
                if key not in done
            ]
            if choices:
                return max(choices)[1]
            newest = self._blocks[-1] if self._blocks else None
            if not self.read_more(model) and newest is (self._blocks[-1] if self._blocks else None):
                return None


def _likeliest(text: str, model: SpanModel, labels: Floats) -> Floats:
    words, parts = split_words(text), []
    for window in model.encoder.windows(words):
        scored = model.encoder.score(words, window, labels, model.manifest.max_width)
        parts.append(scored.vectors[np.argsort(-scored.logits.max(1))[: len(window.owned)]])
    return with_bias(np.concatenate(parts))


def _worth(block: _Block, vectors: Floats, covariances: Floats) -> Floats:
    """The information that the answers would give about the label vectors.

    It is high where the score is uncertain and the label's vector is unsure in that span's
    direction: for spans unlike those already seen, and for labels with few mentions.
    """
    chances = sigmoid(vectors @ block.spans.T)
    gains = np.zeros(len(block.spans), np.float32)
    for doubts, covariance in zip(chances * (1 - chances), covariances, strict=True):
        spans = block.spans[rows := np.flatnonzero(doubts > _DOUBT)]
        gains[rows] += np.log1p(doubts[rows] * np.einsum("ij,ij->i", spans @ covariance, spans))
    return np.bincount(block.owners, gains, len(block.passages)).astype(np.float32) / block.costs
