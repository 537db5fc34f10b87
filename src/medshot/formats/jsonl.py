"""JSON Lines: a record on each line."""

import json
import re
from collections.abc import Iterable, Iterator

from medshot.core.document import Document
from medshot.formats.losses import Losses
from medshot.formats.records import parse_json, to_document, to_record
from medshot.formats.source import Source


def recognises(head: list[str]) -> bool:
    first = next((line for line in head if line.strip()), "")
    return bool(re.match(r'\s*\{\s*"', first)) and first.rstrip().endswith("}")


def read(source: Source) -> Iterator[Document]:
    for number, line in enumerate(source.lines, 1):
        if line.strip():
            with source.at(number):
                yield to_document(parse_json(line), f"{source.name}-{number}", source.annotations)


def write(documents: Iterable[Document], losses: Losses) -> Iterator[str]:
    # Escaping all but ASCII keeps a record on one line for every reader, whatever the note holds.
    return (json.dumps(to_record(document)) + "\n" for document in documents)
