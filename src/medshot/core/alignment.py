"""Line annotated mentions up with words, and say what cannot be learned as it is marked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from medshot.core.document import Document, Span, name_of
from medshot.core.errors import warn
from medshot.core.wording import counted, some_of
from medshot.core.words import Words, split_words


class Remarks:
    """Gathers notes and mentions by what became of them, to warn once of each."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, str], list[str]] = defaultdict(list)

    def add(self, noun: str, fate: str, place: str) -> None:
        self._places[noun, fate].append(place)

    def report(self) -> None:
        for (noun, fate), places in self._places.items():
            warn(f"{counted(len(places), noun)} {fate}: {some_of(places)}")


class Aligned(NamedTuple):
    span: Span
    at: range  # The words that it covers.
    place: str


def align(documents: Iterable[Document], remarks: Remarks) -> Iterator[tuple[Words, list[Aligned]]]:
    """The words and mentions of each annotated document."""
    for position, document in enumerate(documents):
        name = name_of(document, position)
        if document.spans is None:
            remarks.add("note", "not used, as unannotated (no spans, not even [])", name)
            continue
        words, mentions = split_words(document.text), []
        for span in document.spans:
            place, at = f"{name} at {span.start}-{span.end}", words.covering(span.start, span.end)
            if not at:
                remarks.add("mention", "not used, as blank", place)
                continue
            if span.start > words.starts[at.start] or span.end < words.ends[at[-1]]:
                remarks.add("mention", "widened to whole words", place)
            mentions.append(Aligned(span, at, place))
        yield words, mentions
