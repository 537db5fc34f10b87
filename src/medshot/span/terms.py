"""Flag the words that stand in a list of medical terms."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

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
_LONGEST = 8
_POWERS = np.array([pow(0x9E3779B97F4A7C15, n + 1, 2**64) for n in range(_LONGEST)], np.uint64)


def word_key(word: str) -> int:
    return zlib.crc32(word.lower().encode()) + 1


@dataclass(frozen=True, slots=True)
class TermList:
    """Sorted hashes of terms, and for each a bit for every class that it belongs to."""

    hashes: NDArray[np.uint64]
    classes: NDArray[np.uint16]

    @classmethod
    def build(cls, terms: Mapping[str, Iterable[str]]) -> "TermList":
        bits: dict[int, int] = defaultdict(int)
        for name, strings in terms.items():
            for words in (split_words(term).strings for term in strings):
                if 0 < len(words) <= _LONGEST:
                    keys = np.array([word_key(word) for word in words], np.uint64)
                    bits[int(keys @ _POWERS[: len(keys)])] |= 1 << CLASSES.index(name)
        hashes = sorted(bits)
        return cls(np.array(hashes, np.uint64), np.array([bits[h] for h in hashes], np.uint16))

    def flags(self, keys: Sequence[int]) -> NDArray[np.uint8]:
        """One row of `N_FLAGS` for each word, given the words' keys."""
        padded = np.array([*keys, *[2**40] * _LONGEST], np.uint64)
        runs = padded[np.arange(len(keys))[:, None] + np.arange(_LONGEST)]
        hashes = (runs * _POWERS).cumsum(axis=1)
        nearest = self.hashes[:-1].searchsorted(hashes)
        firsts, extras = np.nonzero(self.hashes[nearest] == hashes)
        bits = np.zeros((len(keys), 4), np.uint16)
        found = self.classes[nearest[firsts, extras]]
        for first, extra, classes in zip(firsts.tolist(), extras.tolist(), found, strict=True):
            bits[first, 1 if extra else 0] |= classes
            if extra:
                bits[first + 1 : first + extra, 2] |= classes
                bits[first + extra, 3] |= classes
        flags = bits[:, :, None] >> np.arange(len(CLASSES), dtype=np.uint16) & 1
        return flags.reshape(len(keys), N_FLAGS).astype(np.uint8)
