"""Keep evaluation text out of the training data."""

import re
from collections.abc import Iterable

_SHORTEST, _LONGEST = 7, 13


class EvaluationText:
    """Recognises any 13 words in a row of an evaluation text, or the whole of one with 7 to 12.

    Letter case, spacing and punctuation do not count, since corpora tokenise differently.
    Shorter runs are stock phrases, which say nothing about where a text comes from.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._runs: set[int] = set()
        self._openings: set[int] = set()
        for words in map(_words, texts):
            if len(words) >= _SHORTEST:
                for start in range(max(1, len(words) - _LONGEST + 1)):
                    self._runs.add(hash(words[start : start + _LONGEST]))
                    self._openings.add(hash(words[start : start + _SHORTEST]))

    def occurs_in(self, text: str) -> bool:
        words = _words(text)
        return any(
            hash(words[start : start + length]) in self._runs
            for start in range(len(words))
            if hash(words[start : start + _SHORTEST]) in self._openings
            for length in range(_SHORTEST, _LONGEST + 1)
        )


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+|\d+", text.lower()))
