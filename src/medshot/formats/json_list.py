"""One JSON value: a list of records, or a single record over several lines."""

import json
import re
from collections.abc import Iterable, Iterator

from medshot.core.document import Document
from medshot.core.errors import located
from medshot.formats.losses import Losses
from medshot.formats.records import parse_json, to_document, to_record
from medshot.formats.source import Source


def recognises(head: list[str]) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*"', "".join(line[:100] for line in head)))


def read(source: Source) -> Iterator[Document]:
    text = source.text()
    with located(str(source.path)):
        value = parse_json(text)
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        with located(f"{source.path}, record {number}"):
            yield to_document(record, f"{source.name}-{number}", source.annotations)


def write(documents: Iterable[Document], losses: Losses) -> Iterator[str]:
    yield "["
    for position, document in enumerate(documents):
        yield f"{',' * (position > 0)}\n{json.dumps(to_record(document))}"
    yield "\n]\n"
