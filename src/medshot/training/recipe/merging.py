"""Give frequent medical words a piece of their own, so that a text has fewer pieces to read."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from medshot.core.words import split_words
from medshot.span.features import Features, Featuriser

_FEWEST_TEXTS, _MOST_PIECES = 5, 7


def frequent_merges(texts: Iterable[str], featuriser: Featuriser) -> list[tuple[int, ...]]:
    counts = Counter(word for text in texts for word in set(split_words(text.lower()).strings))
    frequent = (word for word, count in counts.items() if count >= _FEWEST_TEXTS)
    spellings = {tuple(featuriser.describe(word).pieces) for word in frequent}
    return sorted(pieces for pieces in spellings if 1 < len(pieces) <= _MOST_PIECES)


def with_merges(features: Features, featuriser: Featuriser) -> Features:
    """A window that was read in plain pieces, as `featuriser` reads it."""
    plain = np.split(features.pieces, np.bincount(features.word_of_piece).cumsum()[:-1])
    words = [featuriser.merged(pieces.tolist()) for pieces in plain]
    word_of_piece = np.arange(len(words)).repeat(list(map(len, words)))
    return Features(np.concatenate(words), word_of_piece, features.traits)


class GrowingTable(nn.Module):
    """A frozen piece table, and trainable rows after it for the merges.

    Most merges are seen only a few times, so a network that they share gives each row from its
    pieces. The row's `own` part learns the rest.
    """

    def __init__(self, table: Tensor, merges: Sequence[Sequence[int]]) -> None:
        super().__init__()
        width = table.shape[1]
        self.table, self.spread = table, float(table.std())
        self.parts = torch.stack(
            [torch.cat([table[[*p]].mean(0), *table[[p[0], p[1], p[-1]]]]) for p in merges]
        )
        self.own = nn.Parameter(1.3 * self.parts[:, :width])  # A mean is shorter than its parts.
        direct, output = nn.Linear(4 * width, width), nn.Linear(512, width)
        for parameter in (*direct.parameters(), *output.parameters()):
            nn.init.zeros_(parameter)
        self.shared = nn.ModuleList(
            [direct, nn.Sequential(nn.Linear(4 * width, 512), nn.GELU(), output)]
        )

    def forward(self, pieces: Tensor) -> Tensor:
        is_merge = pieces >= len(self.table)
        rows = pieces[is_merge] - len(self.table)
        composed = sum(network(self.parts[rows] / self.spread) for network in self.shared)
        embeddings = self.table[pieces * ~is_merge]
        embeddings[is_merge] = self.own[rows] + 0.3 * self.spread * composed
        return embeddings

    def whole(self) -> Tensor:
        table: Tensor = self(torch.arange(len(self.table) + len(self.own))).detach()
        return table
