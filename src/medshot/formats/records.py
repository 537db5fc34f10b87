"""Medshot's record shape, and the JSON that it and other formats are written in."""

import json
from typing import Any

from medshot.core.document import Document, Span
from medshot.core.errors import MedshotError, located


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.strip() else ""
        cause = f"not valid JSON at {line}column {error.colno} ({error.msg.removesuffix(' at')})"
    except (RecursionError, ValueError):
        cause = "the JSON is nested too deeply, or has a number with thousands of digits"
    raise MedshotError(cause)  # Out here, since the parser's own error holds the note.


def to_document(record: Any, fallback_id: str, annotations: bool) -> Document:
    fields = as_object(record, "a record")
    text = take(fields, "text", str)
    name = take(fields, "id", object)
    marks = take(fields, "spans", list | None if annotations else object)
    spans = None
    if annotations and marks is not None:
        spans = []
        for number, mark in enumerate(marks, 1):
            with located(f"item {number} of spans"):
                spans.append(_to_span(mark))
    return Document(text, spans, id=fallback_id if name is None else name, fields=fields)


def _to_span(mark: Any) -> Span:
    fields = as_object(mark, "a span")
    pairs = take(fields, "fragments", list | None) or []
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise MedshotError('"fragments" must be a list of [start, end] pairs')
    return Span(
        offset(take(fields, "start", object), "start"),
        offset(take(fields, "end", object), "end"),
        take(fields, "label", str),
        take(fields, "text", str | None) or "",
        take(fields, "score", int | float | None),
        fragments=tuple((offset(a, "fragments"), offset(b, "fragments")) for a, b in pairs),
        fields=fields,
    )


def to_record(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {} if document.id is None else {"id": document.id}
    record["text"] = document.text
    if document.spans is not None:
        record["spans"] = [_span_record(span) for span in document.spans]
    return record | {key: value for key, value in document.fields.items() if key not in record}


def _span_record(span: Span) -> dict[str, Any]:
    record = {"start": span.start, "end": span.end, "label": span.label, "text": span.text}
    extras = {"score": span.score, "fragments": list(map(list, span.fragments)) or None}
    return {**record, **{k: v for k, v in extras.items() if v is not None}, **span.fields}


def as_object(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise MedshotError(f"{what} must be a JSON object, not {_json_type(value)}")
    return value


def take(fields: dict[str, Any], name: str, kind: Any) -> Any:
    """Remove a field, whatever the letter case of its name, and check its type."""
    key = name if name in fields else next((k for k in fields if k.lower() == name), None)
    value = None if key is None else fields.pop(key)
    if not isinstance(value, kind):
        cause = "is missing" if key is None else f"cannot be {_json_type(value)}"
        raise MedshotError(f'"{name}" {cause}')
    return value


def offset(value: Any, name: str) -> int:
    """A whole number, also as a spreadsheet leaves it: 6.0 or "6"."""
    digits = str(value).removesuffix(".0")
    if not digits.isdecimal() or len(digits) > 12:
        cause = "is missing" if value is None else "must be a whole number from 0"
        raise MedshotError(f'"{name}" {cause}')
    return int(digits)


def _json_type(value: Any) -> str:
    names = {dict: "an object", list: "a list", str: "a string", bool: "true or false"}
    return "null" if value is None else names.get(type(value), "a number")
