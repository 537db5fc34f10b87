"""Turn words into the encoder's input, in the same way for training and for tagging."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from medshot.core.labels import as_words
from medshot.core.windows import Window, cut_windows
from medshot.core.words import Gap
from medshot.span.terms import N_FLAGS, TermList, word_key

WINDOW_PIECES = 128
USUAL_WIDTH = 16  # Words in the longest span of pre-training.
MAX_WIDTH = 32  # Words in the longest span that examples can teach.
_WORD_PIECES = 8  # A longer word is represented by its two ends.
N_SHAPES = 16
N_FEATURES = N_FLAGS + N_SHAPES + len(Gap)


class Features(NamedTuple):
    """One window. The pieces that open and close it count as its first and last word."""

    pieces: NDArray[np.int64]
    word_of_piece: NDArray[np.int64]
    traits: NDArray[np.uint8]  # For each word: term flags, shape and gap.


class _Word(NamedTuple):
    pieces: list[int]
    shape: int
    key: int


class Featuriser:
    """Each of `merges` is the pieces of a frequent word, which is read as one piece instead.

    Those are numbered after the tokenizer's own.
    """

    def __init__(
        self, tokenizer: Tokenizer, terms: TermList, merges: Iterable[Sequence[int]] = ()
    ) -> None:
        self.tokenizer, self.terms = tokenizer, terms
        numbered = enumerate(merges, tokenizer.get_vocab_size())
        self.merges = {tuple(pieces): number for number, pieces in numbered}
        self._opener, self._closer = tokenizer.encode("").ids
        self._word = lru_cache(maxsize=100_000)(self._as_read)

    def windows(
        self, words: Sequence[str], gaps: Sequence[Gap], limit: int = WINDOW_PIECES
    ) -> Iterator[Window]:
        return cut_windows(words, gaps, (len(self._word(word).pieces) for word in words), limit)

    def features(self, words: Sequence[str], gaps: Sequence[Gap]) -> Features:
        pieces, shapes, keys = zip(*map(self._word, words), strict=True)
        traits = np.zeros((len(words) + 2, N_FEATURES), np.uint8)
        traits[1:-1, :N_FLAGS] = self.terms.flags(keys)
        rows = np.arange(1, len(words) + 1)
        traits[rows, np.array(shapes) + N_FLAGS] = 1
        traits[rows, np.array(gaps) + N_FLAGS + N_SHAPES] = 1
        return Features(
            np.array([self._opener, *chain.from_iterable(pieces), self._closer], np.int64),
            np.arange(len(traits), dtype=np.int64).repeat([1, *map(len, pieces), 1]),
            traits,
        )

    def keys(self, words: Sequence[str]) -> list[int]:
        return [self._word(word).key for word in words]

    def reads_as_words(self, label: str) -> bool:
        """Unlike a code or an abbreviation."""
        words = as_words(label).split()
        return all(w.isalpha() and (len(w) > 4 or len(self.describe(w).pieces) == 1) for w in words)

    def name_pieces(self, label: str) -> list[int]:
        pieces = self.tokenizer.encode(as_words(label), add_special_tokens=False).ids
        return [self._opener, *pieces[:WINDOW_PIECES], self._closer]

    def describe(self, word: str) -> _Word:
        pieces = self.tokenizer.encode(word[:200], add_special_tokens=False).ids or [self._closer]
        del pieces[_WORD_PIECES // 2 : -_WORD_PIECES // 2]
        return _Word(pieces, _shape(word), word_key(word))

    def merged(self, pieces: list[int]) -> list[int]:
        return [number] if (number := self.merges.get(tuple(pieces))) else pieces

    def _as_read(self, word: str) -> _Word:
        pieces, shape, key = self.describe(word)
        return _Word(self.merged(pieces), shape, key)


def _shape(word: str) -> int:
    """Letter case, which an uncased encoder cannot see, and the length of a number."""
    if word.isnumeric():
        return 7 + min(len(word), 8)
    if word.islower():
        return 1
    if word.isupper():
        return 2 + (len(word) > 1) + (len(word) > 5)
    if word.istitle():
        return 5
    return (6 + word[0].isupper()) if word[0].isalpha() else 0


def candidate_spans(
    firsts: range, n_words: int, width: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first and last word of every span of up to `width` words that starts in `firsts`."""
    first = np.arange(firsts.start, firsts.stop, dtype=np.int64).repeat(width)
    last = first + np.tile(np.arange(width), len(firsts))
    inside = last < n_words
    return first[inside], last[inside]


def placed(
    first: NDArray[np.int64], last: NDArray[np.int64], mentions: Sequence[tuple[int, int]]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
    """For each span and mention: whether they are the same, nearly so, or the span is inside."""
    edges = np.array(mentions, np.int64).reshape(-1, 2)
    opens, closes = first[:, None] - edges[:, 0], edges[:, 1] - last[:, None]
    near = ((opens == 0) | (closes == 0)) & (abs(opens + closes) <= 3)
    return (opens == 0) & (closes == 0), near, (opens >= 0) & (closes >= 0)
