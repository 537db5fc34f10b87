"""Medshot's own record, as JSON Lines or as a JSON list."""

from collections.abc import Iterable, Iterator
from typing import Any

from medshot.core.document import Document, Span
from medshot.core.errors import MedshotError
from medshot.core.remarks import Remarks
from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source
from medshot.formats.values import (
    Record,
    as_object,
    each,
    key_of,
    offset,
    take,
    take_range,
    to_json,
)


def read(record: Record, source: Source) -> Iterator[Note]:
    marks = take(record, "spans", object)
    note = bare_note(record, source)
    yield note if marks is None else note._replace(marks=each(marks, "spans", marks_of))


def bare_note(record: Record, source: Source, *text_names: str) -> Note:
    """Take the text and the id. What is left in `record` is the note's other fields."""
    options = source.options
    text_key = key_of(record, *filter(None, [options.text_column, "text", *text_names]))
    id_key = key_of(record, *filter(None, [options.id_column, "id"]))
    if text_key is None:
        raise MedshotError(
            f'"{options.text_column or "text"}" is missing; name the field with --text-column'
        )
    for wanted in filter(None, [options.text_column, options.id_column]):
        if key_of(record, wanted) is None:
            source.remark("record", f'read without a field "{wanted}"')
    return Note(take(record, text_key, str), None, record.pop(id_key or "id", None), record)


def marks_of(item: Any) -> list[Mark]:
    fields = as_object(item, "a span")
    pairs = take(fields, "fragments", list | None) or []
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise MedshotError('"fragments" must be a list of [start, end] pairs')
    whole, label = take_range(fields), take(fields, "label", str)
    quote, score = take(fields, "text", str | None) or "", take(fields, "score", int | float | None)
    if parts := sorted((offset(a, "fragments"), offset(b, "fragments")) for a, b in pairs):
        [(start, end)] = whole
        if (parts[0][0], parts[-1][1]) != (start, end):
            raise MedshotError("the fragments must run from the span's start to its end")
        quote = " ".join(quote[a - start : b - start] for a, b in parts) if quote else ""
    return [Mark(parts or whole, label, quote, score, fields)]


def to_record(document: Document) -> Record:
    record: Record = {} if document.id is None else {"id": document.id}
    record["text"] = document.text
    if document.spans is not None:
        record["spans"] = [span_record(span) for span in document.spans]
    return record | other_fields(document, record)


def other_fields(document: Document, taken: Iterable[str]) -> Record:
    """The note's own fields, any that has the name of one of ours set apart by `input_`."""
    ours = {"spans", *taken}
    return {f"input_{k}" if k.lower() in ours else k: v for k, v in document.fields.items()}


def span_record(span: Span) -> Record:
    record = {"start": span.start, "end": span.end, "label": span.label, "text": span.text}
    if span.score is not None:
        record["score"] = span.score
    if span.fragments:
        record["fragments"] = list(map(list, span.fragments))
    return {**record, **span.fields}


def write_lines(documents: Iterable[Document], remarks: Remarks) -> Iterator[str]:
    return (to_json(to_record(document)) + "\n" for document in documents)


def write_list(documents: Iterable[Document], remarks: Remarks) -> Iterator[str]:
    return json_list(map(to_record, documents))


def json_list(values: Iterable[Any]) -> Iterator[str]:
    yield "["
    for position, value in enumerate(values):
        yield f"{',' * (position > 0)}\n{to_json(value)}"
    yield "\n]\n"
