"""Let the repeats of a string in one note, and an abbreviation and its long form, agree."""

from collections import defaultdict
from collections.abc import Sequence

from medshot.span.decode import Candidate

FLOOR = -3.0  # Spans with lower logits take no part.
_OWN, _MEAN, _BEST, _LONG_FORM = 0.3, 0.5, 0.2, 0.4  # Shares, chosen on development data.
_SURE = 2.5


def agreed(candidates: Sequence[Candidate], words: Sequence[str], lowest: float) -> list[Candidate]:
    """The candidates whose logits, once they have heard each other, are at least `lowest`."""
    repeats: dict[tuple[int, str], list[Candidate]] = defaultdict(list)
    ending: dict[tuple[int, int], list[Candidate]] = defaultdict(list)
    for candidate in candidates:
        _, first, last, label = candidate
        repeats[label, " ".join(words[first : last + 1]).lower()].append(candidate)
        ending[label, last].append(candidate)
    kept = []
    for group in repeats.values():
        logits = [candidate.logit for candidate in group]
        shared = _MEAN * sum(logits) / len(logits) + _BEST * max(logits)
        if defined := next((c for c in group if _is_bracketed(c, words)), None):
            initial = words[defined.first][0].lower()
            long_forms = [
                other.logit
                for other in ending.get((defined.label, defined.first - 2), ())
                if any(word[0].lower() == initial for word in words[other.first : other.last + 1])
            ]
            shared += _LONG_FORM * (
                _bounded(max(long_forms, default=FLOOR)) - _bounded(defined.logit)
            )
        kept += [
            candidate._replace(logit=logit)
            for candidate in group
            if (logit := _OWN * candidate.logit + shared) >= lowest
        ]
    return kept


def _is_bracketed(candidate: Candidate, words: Sequence[str]) -> bool:
    """As an abbreviation is where it is defined."""
    _, first, last, _ = candidate
    return (
        words[first - 1] == "("
        and first > 1
        and words[last + 1 : last + 2] == [")"]
        and last - first < 4
        and sum(map(str.isupper, "".join(words[first : last + 1]))) > 1
    )


def _bounded(logit: float) -> float:
    return max(-_SURE, min(_SURE, logit))
