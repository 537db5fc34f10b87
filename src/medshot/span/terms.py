"""Flag the words that stand in a list of medical terms."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from medshot.core.words import split_words

CLASSES = (
    "symptom",
    "disease",
    "gene",
    "drug",
    "drug class",
    "chemical",
    "cell",
    "anatomy",
    "organism",
    "procedure",
)
N_FLAGS = 4 * len(CLASSES)  # A word is a whole term, or its first, an inner or its last word.
LONGEST = 8
_POWERS = np.array([pow(0x9E3779B97F4A7C15, n + 1, 2**64) for n in range(LONGEST)], np.uint64)
_OFFSETS, _NO_WORDS = np.arange(LONGEST), np.full(LONGEST, 2**40, np.uint64)
_BITS = (np.arange(1 << len(CLASSES))[:, None] >> np.arange(len(CLASSES)) & 1).astype(np.uint8)
_SIEVE_BITS = 22
_SIEVE_SHIFT = np.uint64(64 - _SIEVE_BITS)

Indices = NDArray[np.int64]


def word_key(word: str) -> int:
    return zlib.crc32(word.lower().encode()) + 1


def term_hash(term: str) -> int | None:
    """None for a term that is blank or too long to be matched."""
    keys = np.array([word_key(word) for word in split_words(term).strings], np.uint64)
    return int(keys @ _POWERS[: len(keys)]) if 0 < len(keys) <= LONGEST else None


@dataclass(frozen=True)
class TermList:
    """Sorted hashes of terms, and for each a bit for every class that it belongs to."""

    hashes: NDArray[np.uint64]
    classes: NDArray[np.uint16]

    @classmethod
    def build(cls, terms: Mapping[str, Iterable[str]]) -> "TermList":
        bits: dict[int, int] = defaultdict(int)
        for name, strings in terms.items():
            for term in filter(None, map(term_hash, strings)):
                bits[term] |= 1 << CLASSES.index(name)
        hashes = sorted(bits)
        return cls(np.array(hashes, np.uint64), np.array([bits[h] for h in hashes], np.uint16))

    @classmethod
    def plain(cls, hashes: NDArray[np.uint64]) -> "TermList":
        """A list whose terms are all of one kind."""
        return cls(np.unique(hashes), np.zeros(0, np.uint16))

    def matches(
        self, keys: Sequence[int] | NDArray[np.integer]
    ) -> tuple[Indices, Indices, Indices]:
        """The first and last word of each term among the words with these keys, and its row."""
        padded = np.concatenate([np.asarray(keys, np.uint64), _NO_WORDS])
        hashes = (padded[np.arange(len(keys))[:, None] + _OFFSETS] * _POWERS).cumsum(axis=1)
        # Most runs of words are no term, and a sieve says so faster than a search.
        first, extra = np.nonzero(self._sieve[(hashes >> _SIEVE_SHIFT).astype(np.intp)])
        wanted = hashes[first, extra]
        rows = self.hashes[:-1].searchsorted(wanted)
        found = self.hashes[rows] == wanted
        return first[found], (first + extra)[found], rows[found]

    def flags(self, keys: Sequence[int] | NDArray[np.integer]) -> NDArray[np.uint8]:
        """One row of `N_FLAGS` for each word, given the words' keys."""
        first, last, rows = self.matches(keys)
        term, extra = np.nonzero((last - first)[:, None] >= _OFFSETS)
        word = first[term] + extra
        role = np.where(extra == 0, word != last[term], 2 + (word == last[term]))
        bits = np.zeros(4 * len(keys), np.uint16)
        np.bitwise_or.at(bits, 4 * word + role, self.classes[rows][term])
        return _BITS.take(bits, 0).reshape(len(keys), N_FLAGS)

    @cached_property
    def _sieve(self) -> NDArray[np.bool_]:
        sieve = np.zeros(1 << _SIEVE_BITS, bool)
        sieve[(self.hashes >> _SIEVE_SHIFT).astype(np.intp)] = True
        return sieve
