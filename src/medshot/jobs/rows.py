"""A model's spans without their text, to be sent or stored."""

from collections.abc import Iterable

from medshot.core.document import Document, Span

Row = tuple[int, int, str, float | None]


def as_rows(document: Document) -> list[Row]:
    return [(span.start, span.end, span.label, span.score) for span in document.spans or ()]


def with_rows(note: Document, rows: Iterable[Row]) -> Document:
    text = note.text
    spans = [Span(start, end, label, text[start:end], score) for start, end, label, score in rows]
    return Document(text, spans, id=note.id, fields=note.fields)
