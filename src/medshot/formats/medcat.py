"""MedCATtrainer's export. It has no entity types, so a mention's label is its concept."""

from collections.abc import Iterator
from typing import Any

from medshot.core.errors import located
from medshot.formats.notes import Mark, Note
from medshot.formats.offsets import BROWSER_UNITS
from medshot.formats.source import Source
from medshot.formats.values import Record, as_object, each, take, take_objects, take_range


def matches(record: Record) -> bool:
    return isinstance(record.get("projects"), list) and "text" not in record


def read(export: Record, source: Source) -> Iterator[Note]:
    for project in take_objects(export, "projects"):
        for document in take_objects(project, "documents"):
            name = take(document, "name", str | int | None) or document.get("id")
            with located(f"document {name}"):
                text, given = take(document, "text", str), document.get("annotations") or []
            marks = each(given, f"{name}'s annotations", lambda item: _marks(item, source))
            is_gold = source.options.annotations and not source.options.predictions
            if is_gold and isinstance(given, list) and given and all(map(_is_unreviewed, given)):
                source.remark("note", "read as unannotated, as nothing is validated", f"({name})")
                yield Note(text, None, name)
            else:
                yield Note(text, marks, name, units=BROWSER_UNITS)


def _is_unreviewed(item: Any) -> bool:
    return isinstance(item, dict) and not item.get("validated", True)


def _marks(item: Any, source: Source) -> list[Mark]:
    fields = as_object(item, "an annotation")
    is_removed = any(fields.get(flag) for flag in ("deleted", "killed", "irrelevant"))
    if is_removed or (_is_unreviewed(fields) and not source.options.predictions):
        fate = "left out, as deleted, killed, irrelevant or not validated"
        source.remark("annotation", fate, f"(id {fields.get('id')})")
        return []
    label, quote = str(take(fields, "cui", str | int)), take(fields, "value", str | None) or ""
    return [Mark(take_range(fields), label, quote, annotator=take(fields, "user", str | None))]
