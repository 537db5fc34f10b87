"""What a corpus holds, and what is odd about its annotations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from medshot.core.document import Document, Span, name_of

QUIRKS = {
    "duplicates": "Repeats of a mention",
    "duplicates_after_trimming": "Repeats once white space is trimmed",
    "blank": "Mentions of white space only",
    "stray_whitespace": "Other mentions with white space at an edge",
    "cut_words": "Mentions that cut through a word",
    "overlaps": "Overlapping pairs",
    "nested": "Of those, one within the other",
    "overlaps_across_labels": "Of those, with different labels",
}


class Mention(NamedTuple):
    document: str
    span: Span


@dataclass(frozen=True)
class Inspection:
    documents: int
    unannotated: int
    without_mentions: int
    mentions: list[Mention]
    quirks: dict[str, list[Mention]]  # For a pair, the mention that starts later.

    @property
    def labels(self) -> dict[str, int]:
        return dict(Counter(mention.span.label for mention in self.mentions).most_common())

    def to_dict(self) -> dict[str, Any]:
        return {
            "documents": self.documents,
            "unannotated": self.unannotated,
            "without_mentions": self.without_mentions,
            "mentions": len(self.mentions),
            "labels": self.labels,
            "audit": {name: len(found) for name, found in self.quirks.items()},
        }


def inspect(documents: Sequence[Document]) -> Inspection:
    mentions: list[Mention] = []
    quirks: dict[str, list[Mention]] = {name: [] for name in QUIRKS}
    for position, document in enumerate(documents):
        name = name_of(document, position)
        spans = sorted(document.spans or (), key=lambda span: (span.start, -span.end))
        mentions += (Mention(name, span) for span in spans)
        for quirk, span in (*_single_quirks(document.text, spans), *_overlaps(spans)):
            quirks[quirk].append(Mention(name, span))
    unannotated = sum(document.spans is None for document in documents)
    empty = sum(not document.spans for document in documents) - unannotated
    return Inspection(len(documents), unannotated, empty, mentions, quirks)


def _single_quirks(text: str, spans: Sequence[Span]) -> Iterator[tuple[str, Span]]:
    seen, seen_trimmed = set(), set()
    for span in spans:
        words = span.text.strip()
        trimmed = span.start + span.text.find(words), words, span.fragments, span.label
        if (span.parts, span.label) in seen:
            yield "duplicates", span
        elif trimmed in seen_trimmed:
            yield "duplicates_after_trimming", span
        seen.add((span.parts, span.label))
        seen_trimmed.add(trimmed)
        if words != span.text:
            yield "stray_whitespace" if words else "blank", span
        edges = (edge for part in span.parts for edge in part if 0 < edge < len(text))
        if any(text[edge - 1 : edge + 1].isalnum() for edge in edges):
            yield "cut_words", span


def _overlaps(spans: Sequence[Span]) -> Iterator[tuple[str, Span]]:
    earlier: list[Span] = []
    for span in spans:
        earlier = [other for other in earlier if other.end > span.start]
        for other in earlier:
            if any(a < d and c < b for a, b in span.parts for c, d in other.parts):
                yield "overlaps", span
                if span.end <= other.end:
                    yield "nested", span
                if span.label != other.label:
                    yield "overlaps_across_labels", span
        earlier.append(span)
