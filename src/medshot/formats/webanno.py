"""WebAnno TSV 3, which INCEpTION writes too. A file is one document, in UTF-16 units."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from medshot.core.document import MAX_CHARACTERS
from medshot.core.errors import MedshotError
from medshot.formats.notes import Mark, Note
from medshot.formats.offsets import length_in
from medshot.formats.source import Source

_ROW = re.compile(r"(\d+-\d+)(?:\.\d+)?\t(\d{1,9})-(\d{1,9})\t([^\t]*)\t?(.*)", re.DOTALL)
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"((?:\\.|[^\\])*?)(?:\[(\d+)\])?")
_LINGUISTIC = re.compile(r"dkpro\.core\.api\.(lexmorph|segmentation|syntax|transform)\.")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


class _Layer(NamedTuple):
    name: str
    columns: list[int]  # Those that may hold the label, the likeliest first.


class _Row(NamedTuple):
    token: str
    start: int
    end: int
    text: str
    cells: list[str]


def recognises(head: list[str]) -> bool:
    return "".join(head[:5]).lstrip().startswith("#FORMAT=WebAnno TSV 3")


def read(source: Source) -> Iterator[Note]:
    headers: list[str] = []
    sentence: list[str] = []
    rows: list[_Row] = []
    parts, size = [], 0
    for number, line in enumerate((line.rstrip("\r\n") for line in source.lines), 1):
        if line.startswith("#Text="):
            sentence.append(_unescaped(line.removeprefix("#Text=")))
        elif line.startswith("#"):
            headers.append(line.strip())
        elif match := _ROW.fullmatch(line):
            token, start, end, text, cells = match.groups()
            rows.append(_Row(token, int(start), int(end), text, cells.split("\t")))
            if (
                sentence
            ):  # What stood between sentences is lost, so a line feed and spaces stand in.
                if not size <= int(start) <= 2 * MAX_CHARACTERS:
                    raise source.error("the sentence's offset is out of place", f"line {number}")
                gap = int(start) - size
                parts += ["\n".ljust(gap)[:gap], "\n".join(sentence)]
                size, sentence = int(start) + length_in(parts[-1], "utf-16"), []
        elif line.strip():
            raise source.error("expected a row such as 1-1, a tab, 0-5", f"line {number}")
    marks = (mark for layer in _layers(headers, source) for mark in _marks(layer, rows, source))
    yield Note("".join(parts), marks, source.name, units=["utf-16"])


def _layers(headers: list[str], source: Source) -> Iterator[_Layer]:
    """The span layers, whose columns come first."""
    first = 0
    for header in headers:
        if header.startswith("#T_SP="):
            name, *features = filter(None, header.removeprefix("#T_SP=").split("|"))
            features = features or [""]
            plain = [
                i for i, f in enumerate(features) if not f.startswith("ROLE_") and "." not in f
            ]
            order = sorted(
                plain, key=lambda i: (features[i] != "value", features[i] == "identifier")
            )
            if _LINGUISTIC.search(name):
                source.remark("layer", "left out, as marking no entities", name.split(".")[-1])
            else:
                yield _Layer(name.split(".")[-1], [first + i for i in order or [0]])
            first += len(features)


def _marks(layer: _Layer, rows: list[_Row], source: Source) -> Iterator[Mark]:
    labels: dict[object, str] = {}
    rows_of: dict[object, dict[str, _Row]] = {}
    for number, row in enumerate(rows):
        if max(layer.columns) >= len(row.cells):
            raise MedshotError(f"token {row.token} has fewer columns than the header names")
        cells = [_STACKED.findall(row.cells[column]) for column in layer.columns]
        for depth, stacked in enumerate(zip(*cells, strict=False) if cells[0] != ["_"] else ()):
            values = [match for value in stacked if (match := _VALUE.fullmatch(value))]
            key = values[0][2] or (number, depth)
            named = (_unescaped(value[1]) for value in values if value[1] not in ("*", "_", ""))
            labels[key] = next(named, layer.name)
            rows_of.setdefault(key, {})[row.token] = row  # A part of a token overrides the token.
    for key, by_token in rows_of.items():
        first, *rest = by_token.values()
        start, end = first.start, max(row.end for row in by_token.values())
        if start == end:
            source.remark("mention", "left out, as having zero width", f"at {start}")
        else:
            yield Mark([(start, end)], labels[key], "" if rest else _unescaped(first.text))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
