"""Cut documents into windows, and make batches of windows with their targets."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from medshot.core.document import Document, Span
from medshot.core.words import split_words
from medshot.span.features import (
    USUAL_WIDTH,
    WINDOW_PIECES,
    Features,
    Featuriser,
    candidate_spans,
    placed,
)
from medshot.training.augment import restyled

_BATCH_PIECES = 1024
_EASY_SHARE = 0.15  # Of the long spans that share no end with a mention, only these are scored.
_MINOR_PRESENT, _MINOR_ABSENT = 24, 16


@dataclass(frozen=True)
class Kind:
    """One kind of entity, as one corpus marks it.

    A `default` kind has a vector of its own, shared between corpora. The others' vectors come
    from their names. `minor` kinds are many, so a batch scores only some.
    """

    role: Literal["default", "named", "minor"]
    names: tuple[str, ...]
    corpus: str
    labels: frozenset[str]
    unsure: frozenset[str] = frozenset()


class Mention(NamedTuple):
    first: int
    last: int
    label: str
    whole: bool  # False if discontinuous: then no span is right, and none inside it is wrong.


@dataclass(frozen=True)
class Example:
    features: Features
    owned: range
    mentions: list[Mention]


@dataclass(frozen=True)
class Batch:
    pieces: Tensor
    word_of_piece: Tensor  # -1 for padding
    traits: Tensor
    first: Tensor
    last: Tensor
    kinds: list[int]
    targets: Tensor  # spans, kinds
    weights: Tensor


def group_examples(
    documents: Iterable[tuple[str, Document]],
    featuriser: Featuriser,
    random: Random,
    tokenised: Container[str] = (),
) -> list[tuple[str, list[Example]]]:
    """Shuffled groups of windows, each from one corpus and of about one length."""
    examples: dict[str, list[Example]] = defaultdict(list)
    for corpus, document in documents:
        examples[corpus] += _examples(document, corpus in tokenised, featuriser, random)
    groups: list[tuple[str, list[Example]]] = []
    for corpus, windows in examples.items():
        random.shuffle(windows)
        groups.append((corpus, []))
        for example in sorted(windows, key=lambda example: len(example.features.pieces)):
            if (len(groups[-1][1]) + 1) * len(example.features.pieces) > _BATCH_PIECES:
                groups.append((corpus, []))
            groups[-1][1].append(example)
    random.shuffle(groups)
    return groups


def _examples(
    document: Document, tokenised: bool, featuriser: Featuriser, random: Random
) -> Iterator[Example]:
    words = split_words(document.text)
    strings, gaps = restyled(words, tokenised, random)
    marked = [(words.covering(span.start, span.end), span) for span in document.spans or ()]
    limit = random.choice([WINDOW_PIECES, WINDOW_PIECES, WINDOW_PIECES // 2])
    windows = list(featuriser.windows(strings, gaps, limit))
    stops = [window.seen.stop for window in windows]
    within: list[list[tuple[range, Span]]] = [[] for _ in windows]
    for at, span in marked:
        number = bisect_right(stops, at.start)
        while at and number < len(windows) and windows[number].seen.start < at.stop:
            within[number].append((at, span))
            number += 1
    for (seen, owned), own in zip(windows, within, strict=True):
        shift = 1 - seen.start
        mentions = [
            Mention(at.start + shift, at[-1] + shift, span.label, not span.fragments)
            for at, span in own
        ]
        part = slice(seen.start, seen.stop)
        features = featuriser.features(strings[part], gaps[part])
        yield Example(features, range(owned.start + shift, owned.stop + shift), mentions)


def make_batch(
    corpus: str,
    examples: Sequence[Example],
    kinds: Sequence[Kind],
    random: np.random.Generator,
    width: int = USUAL_WIDTH,
) -> Batch:
    n_words = max(len(example.features.traits) for example in examples)
    present = {mention.label for example in examples for mention in example.mentions}
    chosen = _choose_kinds(corpus, kinds, present, random)
    scored = [kinds[index] for index in chosen]
    firsts, lasts, targets, weights = zip(
        *(_targets(example, scored, width, random) for example in examples), strict=True
    )
    shifts = np.arange(len(examples)).repeat(list(map(len, firsts))) * n_words
    return Batch(
        *padded(example.features for example in examples),
        torch.from_numpy(np.concatenate(firsts) + shifts),
        torch.from_numpy(np.concatenate(lasts) + shifts),
        chosen,
        torch.from_numpy(np.concatenate(targets)).float(),
        torch.from_numpy(np.concatenate(weights)).float(),
    )


def padded(windows: Iterable[Features]) -> tuple[Tensor, Tensor, Tensor]:
    pieces, word_of_piece, traits = (
        pad_sequence(list(map(torch.from_numpy, arrays)), batch_first=True, padding_value=padding)
        for arrays, padding in zip(zip(*windows, strict=True), (0, -1, 0), strict=True)
    )
    return pieces, word_of_piece, traits


def _choose_kinds(
    corpus: str, kinds: Sequence[Kind], present: set[str], random: np.random.Generator
) -> list[int]:
    order = [i for i in random.permutation(len(kinds)).tolist() if kinds[i].corpus == corpus]
    minor = [i for i in order if kinds[i].role == "minor"]
    return (
        [i for i in order if kinds[i].role != "minor"]
        + [i for i in minor if kinds[i].labels & present][:_MINOR_PRESENT]
        + [i for i in minor if not kinds[i].labels & present][:_MINOR_ABSENT]
    )


def _targets(
    example: Example, kinds: Sequence[Kind], width: int, random: np.random.Generator
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_], NDArray[np.float64]]:
    """A sample of the window's spans, which kinds each is, and the weight of each answer."""
    first, last = candidate_spans(example.owned, len(example.features.traits) - 1, width)
    mentions = example.mentions
    exact, near, inside = placed(first, last, [(m.first, m.last) for m in mentions])
    chance = np.where((last - first < 2) | near.any(1), 1, _EASY_SHARE)
    kept = random.random(len(first)) < chance

    def table(cells: list[list[bool]]) -> NDArray[np.float32]:
        return np.array(cells, np.float32).reshape(len(mentions), len(kinds))

    sure = table([[m.whole and m.label in kind.labels for kind in kinds] for m in mentions])
    unsure = table(
        [
            [m.label in k.unsure or (not m.whole and m.label in k.labels) for k in kinds]
            for m in mentions
        ]
    )
    targets = exact[kept] @ sure > 0
    unknown = inside[kept] @ unsure > 0
    return first[kept], last[kept], targets, (targets | ~unknown) / chance[kept, None]
