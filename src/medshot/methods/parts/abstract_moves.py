"""StructShot's tag transitions, which say nothing of any one label and so carry over.

There are three rows, from the start, from O and from inside a mention, and three columns: to O,
to the same label (or any, in the first two rows) and to another label.
"""

from itertools import pairwise

import numpy as np
import torch

from medshot.methods.parts.crf import Transitions
from medshot.methods.parts.tags import Corpus, TagSet

Moves = list[list[float]]

# From the CoNLL-2003 training set. The original code counts on BIO tags, and so takes B-X to I-X
# for a change of label; its published scores use that row.
CONLL_MOVES = {
    "io": [[0.5807, 0.4193, 0], [0.8888, 0.1112, 0], [0.6763, 0.3185, 0.0052]],
    "bio": [[0.5807, 0.4193, 0], [0.8888, 0.1112, 0], [0.6763, 0.0580, 0.2657]],
}


def count_moves(corpus: Corpus, scheme: str) -> Moves:
    tags = TagSet("BIO" if scheme == "bio" else "IO", len(corpus.labels))
    counts = np.zeros((3, 3))
    for row in map(tags.encode, corpus.sentences):
        counts[0, min(row[0], 1)] += 1
        for before, after in pairwise(row):
            counts[2 if before else 1, min(after, 1) + (0 < before != after > 0)] += 1
    moves: Moves = (counts / counts.sum(1, keepdims=True).clip(1)).tolist()
    return moves


def expand_moves(moves: Moves, n_labels: int, tau: float) -> Transitions:
    """Log-probabilities over IO tags, raised to the power `tau` and normalised again."""
    *outside_rows, (leave, same, other) = moves
    rows = [[to_o, *[to_i / n_labels] * n_labels] for to_o, to_i, _ in outside_rows]
    for label in range(n_labels):
        rows.append(
            [leave, *(same if to == label else other / (n_labels - 1) for to in range(n_labels))]
        )
    powered = torch.tensor(rows) ** tau
    logs = (powered / powered.sum(1, keepdim=True).clamp(min=1e-6)).clamp(min=1e-6).log()
    return Transitions(logs[0], logs[1:], torch.zeros(n_labels + 1))
