"""JSON and JSON Lines. Each record's own fields tell which tool wrote it."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from medshot.core.errors import MedshotError
from medshot.formats import (
    bioc,
    corona2,
    doccano,
    label_studio,
    medcat,
    prodigy,
    records,
    spacy_data,
    token_lists,
)
from medshot.formats.notes import Note
from medshot.formats.source import Source
from medshot.formats.values import Record, as_object, key_of, parse_json


class Dialect(NamedTuple):
    matches: Callable[[Record], bool]
    read: Callable[[Record, Source], Iterator[Note]]


DIALECTS = {
    "prodigy": Dialect(prodigy.matches, prodigy.read),
    "medshot": Dialect(lambda record: bool(key_of(record, "spans")), records.read),
    "bioc": Dialect(bioc.matches, bioc.read_document),
    "medcat": Dialect(medcat.matches, medcat.read),
    "corona2": Dialect(corona2.matches, corona2.read),
    "label-studio": Dialect(label_studio.matches, label_studio.read),
    "gliner": Dialect(token_lists.matches_gliner, token_lists.read_gliner),
    "hugging-face": Dialect(token_lists.matches_tags, token_lists.read_tags),
    "doccano": Dialect(doccano.matches, doccano.read),
}
_WRAPPERS = ("documents", "examples", "PubTator3")
_OPENING = re.compile(r'\s*((\[\s*)*\{|(\[\s*)+)\s*"')


def recognises(head: list[str]) -> bool:
    return bool(_OPENING.match("".join(line[:100] for line in head)))


def read(source: Source) -> Iterator[Note]:
    if not _has_lines(source.head):
        text, value = source.text(), []
        with source.record(""):
            value = parse_json(text)
        for number, record in enumerate(items := list(_unwrapped(value, source)), 1):
            source.share = number / len(items)
            with source.record(f"record {number}"):
                yield from notes_of(record, source)
        return
    for number, line in enumerate(source.unchecked_lines, 1):
        if line.strip():
            with source.record(f"line {number}", line):
                source.check_decoded(line)
                for record in _unwrapped(parse_json(line), source):
                    yield from notes_of(record, source)


def notes_of(value: Any, source: Source) -> list[Note]:
    if _is_pair(value):
        return [spacy_data.read_pair(*value)]
    record = as_object(value, "a record")
    dialect = DIALECTS.get(source.options.format or "") or next(
        (dialect for dialect in DIALECTS.values() if dialect.matches(record)), DIALECTS["medshot"]
    )
    return list(dialect.read(record, source))


def _has_lines(head: list[str]) -> bool:
    """Whether a record stands on each line, even if the first is damaged."""
    first, second, *_ = [*(line for line in head if line.strip()), "", ""]
    if not second:
        return not first.lstrip().startswith("[")
    try:
        parse_json(first)
    except MedshotError:
        goes_on = first.rstrip().endswith(("[", ":"))
        return not goes_on and all(re.match(r'\{\s*"', line) for line in (first, second))
    return True


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and [type(item) for item in value[:3]] == [str, dict]


def _unwrapped(value: Any, source: Source, depth: int = 3) -> Iterator[Any]:
    """The records within a list or a collection."""
    if isinstance(value, dict) and not key_of(value, "text", source.options.text_column or "text"):
        wrappers = (*_WRAPPERS, "annotations") if "classes" in value else _WRAPPERS
        value = next((value[key] for key in wrappers if isinstance(value.get(key), list)), value)
    if isinstance(value, list) and depth and not _is_pair(value):
        for item in value:
            yield from _unwrapped(item, source, depth - 1)
    else:
        yield value
