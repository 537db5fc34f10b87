"""The JSON of the Corona2 data set. Every annotation is read as it stands, junk included."""

import re
from collections.abc import Iterator
from typing import Any

from medshot.core.document import Document, Span
from medshot.core.errors import located
from medshot.formats.records import as_object, offset, parse_json, take
from medshot.formats.source import Source


def recognises(head: list[str]) -> bool:
    return bool(re.match(r'\s*\{\s*"examples"\s*:\s*\[', "".join(line[:100] for line in head)))


def read(source: Source) -> Iterator[Document]:
    text = source.text()
    with located(str(source.path)):
        examples = take(as_object(parse_json(text), "the file"), "examples", list)
    for number, example in enumerate(examples, 1):
        with located(f"{source.path}, example {number}"):
            fields = as_object(example, "an example")
            content = take(fields, "content", str)
            name = take(fields, "id", str | int | None)
            marks = take(fields, "annotations", list | None)
            spans = list(map(_span, marks)) if source.annotations and marks is not None else None
            kept = {key: value for key, value in fields.items() if value not in ([], {})}
            name = f"{source.name}-{number}" if name is None else name
            yield Document(content, spans, id=name, fields=kept)


def _span(mark: Any) -> Span:
    fields = as_object(mark, "an annotation")
    start, end = (offset(fields.get(key), key) for key in ("start", "end"))
    return Span(start, end, take(fields, "tag_name", str), take(fields, "value", str | None) or "")
