"""The JSON of the Corona2 data set. Every annotation is read as it stands, junk included."""

from collections.abc import Iterator
from typing import Any

from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source
from medshot.formats.values import Record, as_object, each, take, take_range


def matches(record: Record) -> bool:
    return {"content", "annotations"} <= record.keys() and "text" not in record


def read(example: Record, source: Source) -> Iterator[Note]:
    text, name = take(example, "content", str), take(example, "id", str | int | None)
    marks = take(example, "annotations", object)
    kept = {key: value for key, value in example.items() if value not in ([], {})}
    yield Note(text, None if marks is None else each(marks, "annotations", _marks), name, kept)


def _marks(item: Any) -> list[Mark]:
    fields = as_object(item, "an annotation")
    quote = take(fields, "value", str | None) or ""
    return [Mark(take_range(fields), take(fields, "tag_name", str), quote)]
