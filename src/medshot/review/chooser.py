"""Choose the passage that the model can learn most from, for each word that it takes to read."""

from collections import deque
from collections.abc import Container, Iterator
from itertools import chain, islice
from threading import Lock
from typing import NamedTuple

import numpy as np

from medshot.core.words import split_words
from medshot.formats.project import Passage
from medshot.span.encoder import Floats
from medshot.span.fit import sigmoid, with_bias
from medshot.span.model import SpanModel, open_span_model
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
        self._general = open_span_model().vectors
        if base.manifest.depth == "encoder":  # Its span vectors are no longer the bundled ones.
            self._general = self._general[:0]
        self._put_back: deque[Passage] = deque()

    def read_more(self, model: SpanModel, done: Container[str]) -> bool:
        """Take in another block, in place of the oldest if need be. False if none is left."""
        with self._lock:
            again = (self._put_back.popleft() for _ in range(len(self._put_back)))
            waiting = (p for p in chain(self._passages, again) if p.key not in done)
            if not (passages := list(islice(waiting, _BLOCK_PASSAGES))):
                return False
            if len(self._blocks) == MOST_BLOCKS:
                self._put_back.extend(self._blocks[0].passages)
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
            blocks = list(self._blocks.copy())
            choices = [
                (worth, passage)
                for block, worths in zip(
                    blocks, _worths(blocks, model.vectors, covariances), strict=True
                )
                for worth, key, passage in zip(
                    worths.tolist(), block.keys, block.passages, strict=True
                )
                if key not in done
            ]
            if choices:
                return max(choices)[1]
            if not self.read_more(model, done) and list(map(id, blocks)) == list(
                map(id, self._blocks)
            ):
                return None


def _likeliest(text: str, model: SpanModel, labels: Floats) -> Floats:
    words, parts = split_words(text), []
    for window in model.encoder.windows(words):
        scored = model.encoder.score(words, window, labels, model.manifest.max_width)
        parts.append(scored.vectors[np.argsort(-scored.logits.max(1))[: len(window.owned)]])
    return with_bias(np.concatenate(parts))


def _worths(blocks: list[_Block], vectors: Floats, covariances: Floats) -> list[Floats]:
    """How far each passage's answers would cut the error that is expected over the whole sample.

    That is most where a score is uncertain, and the label's vector is unsure in a direction that
    many doubtful spans share: for common spans unlike those already seen, and for rare labels.
    """
    if not blocks:
        return []
    chances = sigmoid(np.hstack([vectors @ block.spans.T for block in blocks]))
    edges = np.cumsum([len(block.spans) for block in blocks])[:-1]
    gains = np.zeros(chances.shape[1], np.float32)
    for doubts, covariance in zip(chances * (1 - chances), covariances, strict=True):
        rows = doubts > _DOUBT
        spans = np.vstack(
            [b.spans[own] for b, own in zip(blocks, np.split(rows, edges), strict=True)]
        )
        spans *= np.sqrt(doubts[rows, None])
        moves = spans @ covariance
        reach = np.einsum("ij,ij->i", moves @ (spans.T @ spans), moves)
        gains[rows] += reach / (1 + np.einsum("ij,ij->i", moves, spans))
    return [
        np.bincount(block.owners, own, len(block.passages)).astype(np.float32) / block.costs
        for block, own in zip(blocks, np.split(gains, edges), strict=True)
    ]
