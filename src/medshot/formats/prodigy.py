"""Prodigy's tasks. Only those accepted in a view where spans are drawn by hand are gold."""

from collections.abc import Iterator
from typing import Any

from medshot.formats import records
from medshot.formats.notes import Mark, Note
from medshot.formats.offsets import BROWSER_UNITS
from medshot.formats.source import Source
from medshot.formats.values import Record, as_object, each

_MANUAL_VIEWS = (None, "ner_manual", "spans_manual", "blocks", "relations", "review")


def matches(record: Record) -> bool:
    return "_input_hash" in record or record.get("answer") in ("accept", "reject", "ignore")


def read(record: Record, source: Source) -> Iterator[Note]:
    note = records.bare_note(record, source)
    note = note._replace(fields={key: record[key] for key in ["meta"] if key in record})
    if not source.options.annotations:
        yield note
    elif source.options.predictions or _is_gold(record, source):
        annotator = record.get("_annotator_id") or record.get("_session_id")
        yield note._replace(
            marks=each(record.get("spans") or [], "spans", lambda item: _marks(item, source)),
            annotator=annotator and str(annotator),
            units=BROWSER_UNITS,
        )
    else:
        yield note


def _is_gold(record: Record, source: Source) -> bool:
    if record.get("answer") != "accept":
        source.remark("task", "read as unannotated, as rejected, ignored or unanswered")
    elif record.get("_view_id") not in _MANUAL_VIEWS:
        fate = "read as unannotated, as spans outside the manual views are a model's, and not gold"
        source.remark("task", fate)
    else:
        return True
    return False


def _marks(item: Any, source: Source) -> list[Mark]:
    if as_object(item, "a span").get("answer", "accept") != "accept":
        source.remark("mention", "left out, as rejected")
        return []
    return [mark._replace(score=None, fields={}) for mark in records.marks_of(item)]
