"""Vary the training text, so that no epoch repeats the last."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

import numpy as np

from medshot.core.document import Document, Span
from medshot.core.words import Gap, Words

# For each label, the vocabulary whose terms can stand in for its mentions.
_STAND_INS = {
    "T047": "disease name",
    "Disease_disorder": "disease name",
    "Medication": "drug name",
    "T121": "drug name",
    "Chemical": "drug name",
    "Gene": "gene symbol",
    "T007": "pathogen",
}

Edit = tuple[int, int, Document]  # Put this, with its spans, in place of these characters.


def edited(document: Document, edits: Iterable[Edit]) -> Document:
    """A span that an edit replaces exactly goes on to cover the new text."""
    pieces, added, done, size = [], [], 0, 0
    starts, ends, shifts = [], [], [0]
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        size += start - done
        added += [Span(size + s.start, size + s.end, s.label) for s in new.spans or ()]
        pieces += [document.text[done:start], new.text]
        done, size = end, size + len(new.text)
        starts.append(start)
        ends.append(end)
        shifts.append(size - done)

    def moved(span: Span) -> Span:
        parts = tuple(
            (a + shifts[bisect_right(ends, a)], b + shifts[bisect_left(starts, b)])
            for a, b in span.parts
        )
        return Span(parts[0][0], parts[-1][1], span.label, fragments=parts)

    text = "".join([*pieces, document.text[done:]])
    return Document(text, [*map(moved, document.spans or ()), *added])


def mention_pools(documents: Iterable[Document]) -> dict[str, list[str]]:
    """The distinct mentions of each label."""
    pools = defaultdict(set)
    for span in (span for document in documents for span in document.spans or ()):
        if not span.fragments and span.text.strip():
            pools[span.label].add(span.text)
    return {label: sorted(pool) for label, pool in pools.items()}


def with_swaps(
    document: Document, pools: Mapping[str, Sequence[str]], share: float, random: Random
) -> Document:
    """The note with a share of its mentions replaced by others of their label."""
    chosen = {
        (span.start, span.end): Document(random.choice(pools[span.label]))
        for span in _standing_alone(document)
        if span.label in pools and random.random() < share
    }
    return edited(document, [(*place, new) for place, new in chosen.items()])


def swaps(document: Document, terms: Mapping[str, Sequence[str]], random: Random) -> list[Edit]:
    """Other terms for a few mentions, so that context counts and not only memory."""
    chosen = {
        (span.start, span.end): random.choice(terms[_STAND_INS[span.label]])
        for span in _standing_alone(document)
        if span.label in _STAND_INS and random.random() < 0.08
    }
    return [(start, end, Document(term)) for (start, end), term in chosen.items()]


def _standing_alone(document: Document) -> list[Span]:
    """The continuous mentions that overlap no other, except one with the same edges."""
    spans = document.spans or ()
    depth = np.zeros(len(document.text), int)
    for parts in {span.parts for span in spans}:
        depth[parts[0][0] : parts[-1][1]] += 1
    return [s for s in spans if not s.fragments and depth[s.start : s.end].max() == 1]


def clause_ends(document: Document) -> list[int]:
    """Places outside any mention where an aside could go."""
    places = (match.start() for match in re.finditer(r"[,.](?=\s)", document.text))
    return [p for p in places if not any(s.start <= p < s.end for s in document.spans or ())]


def joined(document: Document, known: set[str]) -> Document:
    """Make one mention of a body part and the finding after it, if together they are a term.

    MACCROBAT marks "chest" and "pain" apart; other corpora and clinicians say "chest pain".
    """
    spans = sorted(document.spans or (), key=lambda span: span.start)
    for site, finding in pairwise(spans.copy()):
        whole = document.text[site.start : finding.end]
        if (
            site.label == "Biological_structure"
            and finding.label in ("Sign_symptom", "Disease_disorder")
            and whole.lower() in known
        ):
            spans.remove(site)
            spans[spans.index(finding)] = Span(site.start, finding.end, finding.label)
    return replace(document, spans=spans)


def restyled(words: Words, tokenised: bool, random: Random) -> tuple[list[str], list[Gap]]:
    """The same words in another letter case or spacing, a few of them misspelt."""
    strings, gaps = words.strings, words.gaps
    if tokenised and random.random() < 0.7:
        gaps = [
            Gap.NONE if word in ",.;:)]%-/'" or before in "([-/'" else gap
            for before, word, gap in zip([".", *strings], strings, gaps, strict=False)
        ]
    elif random.random() < 0.12:
        gaps = [
            gap if before.isalnum() and word.isalnum() else max(gap, Gap.SPACE)
            for before, word, gap in zip([".", *strings], strings, gaps, strict=False)
        ]
    if random.random() < 0.06:
        gaps = [Gap.LINE if gap == Gap.SPACE and random.random() < 0.08 else gap for gap in gaps]
    if (style := random.random()) < 0.08:
        strings = [word.upper() if style < 0.035 else word.lower() for word in strings]
    return [_misspelt(w, random) if random.random() < 0.015 else w for w in strings], gaps


def _misspelt(word: str, random: Random) -> str:
    if len(word) < 5 or not word.isalpha():
        return word
    at = random.randrange(1, len(word) - 1)
    pair = word[at : at + 2]
    slip = random.choice([pair[::-1], pair[1], pair[0] + pair, random.choice("aeiou") + pair[1]])
    return word[:at] + slip + word[at + 2 :]
