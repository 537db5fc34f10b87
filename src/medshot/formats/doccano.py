"""doccano's exports, old and new. They say neither what offsets count nor what they cover."""

from collections.abc import Iterator
from typing import Any

from medshot.formats import records, spacy_data
from medshot.formats.notes import Mark, Note
from medshot.formats.offsets import BROWSER_UNITS
from medshot.formats.source import Source
from medshot.formats.values import Record, as_object, each, key_of, take, take_range

_KEYS = ("entities", "label", "labels", "annotations")


def matches(record: Record) -> bool:
    return _spans_key(record) is not None


def read(record: Record, source: Source) -> Iterator[Note]:
    key = _spans_key(record)
    marks = each(record.pop(key), key, _marks) if key else None
    for unused in ("relations", "Comments"):  # They refer to ids of spans, which are not kept.
        record.pop(unused, None)
    yield records.bare_note(record, source, "data")._replace(marks=marks, units=BROWSER_UNITS)


def _spans_key(record: Record) -> str | None:
    """A list of strings under one of these names is a note's classes, and no spans."""
    keys = [key for name in _KEYS if (key := key_of(record, name))]
    lists = [key for key in keys if isinstance(record[key], list)]
    filled = [key for key in lists if record[key] and isinstance(record[key][0], list | dict)]
    return next(iter(filled or [key for key in lists if not record[key]]), None)


def _marks(item: Any) -> list[Mark]:
    if isinstance(item, list):
        return spacy_data.triple_marks(item)
    fields = as_object(item, "a span")
    if "start_offset" not in fields:
        return records.marks_of(fields)
    parts, label = (
        take_range(fields, "start_offset", "end_offset"),
        take(fields, "label", str | int),
    )
    user = fields.get("user")
    return [Mark(parts, str(label), annotator=None if user is None else str(user))]
