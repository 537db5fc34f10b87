"""Line annotated mentions up with words, and say what cannot be learned as it is marked."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from medshot.core.document import Document, Span, name_of
from medshot.core.errors import MedshotError, warn
from medshot.core.remarks import Remarks
from medshot.core.wording import counted
from medshot.core.words import Words, split_words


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


def annotated(documents: list[Document], place: object) -> list[Document]:
    """The documents, if there is anything in them to learn from."""
    if not any(span.text.strip() for document in documents for span in document.spans or ()):
        raise MedshotError(
            f"{place}: no mention is marked; at least one note needs one, as in "
            'Start [aspirin](Drug), or "spans": [{"start": 6, "end": 13, "label": "Drug"}]'
        )
    return documents


def warn_if_predicted(documents: Sequence[Document]) -> None:
    scored = sum(span.score is not None for note in documents for span in note.spans or ())
    if scored:
        warn(f"{counted(scored, 'mention')} taken as gold, though with a score, as a model gives")
