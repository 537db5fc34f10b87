"""JSON Lines: a record on each line."""

import json
import re
from collections.abc import Iterable, Iterator

from medshot.core.document import Document
from medshot.formats.losses import Losses
from medshot.formats.records import parse_json, to_document, to_record
from medshot.formats.source import Source

_OPENING = re.compile(r'\s*\{\s*"')


def recognises(head: list[str]) -> bool:
    """The first line opens a record, and either closes it or is followed by another."""
    first, second, *_ = [*(line for line in head if line.strip()), "", ""]
    return bool(_OPENING.match(first) and (first.rstrip()[-1] == "}" or _OPENING.match(second)))


def read(source: Source) -> Iterator[Document]:
    for number, line in enumerate(source.lines, 1):
        if line.strip():
            with source.at(number):
                yield to_document(parse_json(line), f"{source.name}-{number}", source.annotations)


def write(documents: Iterable[Document], losses: Losses) -> Iterator[str]:
    # Escaping all but ASCII keeps a record on one line for every reader, whatever the note holds.
    return (json.dumps(to_record(document)) + "\n" for document in documents)
