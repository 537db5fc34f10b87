"""Vary the training text, so that no epoch repeats the last."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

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
    text, spans = document.text, list(document.spans or ())
    parts = [(span.label, span.parts) for span in spans]
    for start, end, new in sorted(edits, key=lambda edit: -edit[0]):
        shift = len(new.text) - (end - start)
        text = text[:start] + new.text + text[end:]
        parts = [
            (label, tuple((a + shift * (a >= end), b + shift * (b > start)) for a, b in stretches))
            for label, stretches in parts
        ] + [(s.label, ((start + s.start, start + s.end),)) for s in new.spans or ()]
    return Document(text, [Span(p[0][0], p[-1][1], label, fragments=p) for label, p in parts])


def swaps(document: Document, terms: Mapping[str, Sequence[str]], random: Random) -> list[Edit]:
    """Other terms for a few mentions, so that context counts and not only memory."""
    spans = document.spans or ()
    chosen = {
        (span.start, span.end): random.choice(terms[_STAND_INS[span.label]])
        for span in spans
        if span.label in _STAND_INS and random.random() < 0.08 and _stands_alone(span, spans)
    }
    return [(start, end, Document(term)) for (start, end), term in chosen.items()]


def _stands_alone(span: Span, spans: Iterable[Span]) -> bool:
    return not span.fragments and all(
        other.parts == span.parts or other.end <= span.start or span.end <= other.start
        for other in spans
    )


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
