"""Label Studio's full and minimal exports are read, and its pre-annotations are written."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from medshot.core.document import Document, Span, name_of
from medshot.core.errors import MedshotError
from medshot.core.remarks import Remarks
from medshot.formats import records
from medshot.formats.losses import continuous
from medshot.formats.notes import Mark, Note
from medshot.formats.offsets import BROWSER_UNITS
from medshot.formats.source import Source
from medshot.formats.values import Record, as_object, each, key_of, take, take_objects, take_range

_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_ADDRESS = re.compile(r"(https?://|s3://|gs://|azure-blob://|/data/)\S+")


def matches(record: Record) -> bool:
    is_task = isinstance(record.get("data"), dict) and "text" not in record
    return is_task or {"annotation_id", "annotator"} <= record.keys() or bool(_controls(record))


def read(record: Record, source: Source) -> Iterator[Note]:
    has_text = key_of(record, "text", source.options.text_column or "text")
    is_task = isinstance(record.get("data"), dict) and not has_text
    for note in (_task if is_task else _row)(record, source):
        if _ADDRESS.fullmatch(note.text):
            raise MedshotError("the task holds the address of its text; export it with the text")
        yield note._replace(units=BROWSER_UNITS)


def _note(data: Record, source: Source) -> Note:
    """A project names its own text field, which is plain if there is only one."""
    texts = [k for k, v in data.items() if isinstance(v, str) and k not in ("id", *_BOOKKEEPING)]
    return records.bare_note(data, source, *texts[: len(texts) == 1])


def _task(task: Record, source: Source) -> Iterator[Note]:
    note = _note(task["data"], source)
    note = note._replace(id=task.get("id") if note.id is None else note.id)
    annotations = _annotations(task, source) if source.options.annotations else []
    if not annotations:
        yield note
    names: set[str] = set()
    for annotation in annotations:
        who = annotation.get("completed_by", annotation.get("model_version"))
        name = str(who.get("email") or who.get("id") if isinstance(who, dict) else who)
        name += f" (again, as {annotation.get('id')})" * (name in names)
        names.add(name)
        marks = each(annotation.get("result") or [], "result", _result_marks)
        yield note._replace(marks=marks, annotator=name)


def _annotations(task: Record, source: Source) -> list[Record]:
    predictions = task.get("predictions")
    if source.options.predictions and predictions:
        return take_objects(task, "predictions")
    given = [*take_objects(task, "annotations"), *take_objects(task, "completions")]
    done = [one for one in given if not (one.get("was_cancelled") or one.get("skipped"))]
    if len(done) < len(given):
        source.remark("task", "read without the annotations that were cancelled")
    if not done and (predictions or task.get("drafts")):
        source.remark("task", "read as unannotated, as predictions and drafts are not gold")
    truth = [annotation for annotation in done if annotation.get("ground_truth")]
    if len(truth) == 1 < len(done) and not source.options.annotator:
        source.remark("task", "read from the one annotation that is marked as ground truth")
        return truth
    return done


def _row(row: Record, source: Source) -> Iterator[Note]:
    values = [value for key in _controls(row) for value in row.pop(key)]
    who, done, *_ = (row.pop(key, None) for key in _BOOKKEEPING)
    marks = each(values, "the spans", _marks) if values or who or done else None
    yield _note(row, source)._replace(marks=marks, annotator=str(who) if who else None)


def _controls(row: Record) -> list[str]:
    """The fields of a minimal export that hold spans."""
    return [
        k for k, items in row.items() if isinstance(items, list) and any(map(_is_span, items[:1]))
    ]


def _result_marks(result: Any) -> list[Mark]:
    value = as_object(result, "a result").get("value")
    return _marks(value) if _is_span(value) else []


def _is_span(value: Any) -> bool:
    has_labels = isinstance(value, dict) and value.keys() & {"labels", "hypertextlabels"}
    return bool(has_labels and "start" in value)


def _marks(value: Any) -> list[Mark]:
    if "startOffset" in as_object(value, "a span"):
        raise MedshotError("spans in HTML do not index the text; label it with a Text tag")
    parts, quote = take_range(value), take(value, "text", str | None) or ""
    if not (labels := take(value, "labels", list)):
        raise MedshotError(f"span {parts[0][0]}-{parts[0][1]} needs a label")
    return [Mark(parts, str(label), quote) for label in labels]


def prediction(spans: Iterable[Span], control: str = "label", target: str = "text") -> Record:
    """`control` and `target` name the project's Labels and Text tags."""
    results = [
        {
            "id": f"s{number}",
            "from_name": control,
            "to_name": target,
            "type": "labels",
            "value": {"start": s.start, "end": s.end, "text": s.text, "labels": [s.label]},
            **({} if s.score is None else {"score": s.score}),
        }
        for number, s in enumerate(spans, 1)
    ]
    return {"model_version": "medshot", "result": results}


def write(documents: Iterable[Document], remarks: Remarks) -> Iterator[str]:
    def task(position: int, document: Document) -> Record:
        data = records.to_record(document)
        if data.pop("spans", None) is None:
            return {"data": data}
        spans = continuous(document, name_of(document, position), remarks)
        return {"data": data, "predictions": [prediction(spans)]}

    return records.json_list(task(*numbered) for numbered in enumerate(documents))
