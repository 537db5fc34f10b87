"""CSV and TSV. What is written has a row for each mention."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from medshot.core.document import MAX_CHARACTERS, Document, name_of
from medshot.core.remarks import Remarks
from medshot.formats.columns import Header, find_header
from medshot.formats.losses import COLUMNS_FROM, remark_if_unannotated
from medshot.formats.notes import Note
from medshot.formats.records import other_fields
from medshot.formats.sheets import read_rows
from medshot.formats.source import Source
from medshot.formats.values import to_json

_COLUMNS = ["id", "text", "start", "end", "label", "mention", "score", "fragments"]
# A spreadsheet would run a cell that opens so. One apostrophe more makes it text.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CHARACTERS))


def recognises(source: Source) -> bool:
    """Without the suffix, only a first line that names both the text and another known column."""
    header, _ = _layout(source, [line[:2000] for line in source.head[:1]])
    return header is not None and len(header.roles) > 1


def read(source: Source) -> Iterator[Note]:
    header, style = _layout(source, source.head)
    reader = csv.reader(source.unchecked_lines, strict=True, **style)
    is_ours = header is not None and header.names[: len(_COLUMNS)] == _COLUMNS

    def rows() -> Iterator[tuple[str, list[str]]]:
        while True:
            place = f"line {reader.line_num + 1}"
            try:
                row = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                too_long = "field limit" in str(error)
                cause = f"a cell has over {MAX_CHARACTERS:,} characters, or " * too_long
                raise source.error(
                    f"{cause}a quotation mark is not closed properly", place
                ) from None
            yield place, list(map(_unguarded, row)) if is_ours else row

    if header is None:
        with source.record("line 1"):
            source.check_decoded("".join(source.head))
    return read_rows(rows(), source)


def _layout(source: Source, lines: list[str]) -> tuple[Header | None, dict[str, Any]]:
    """The separator that gives the best header, and then the most rows of that header's width."""
    best: tuple[Any, Header | None, dict[str, Any]] = (), None, {}
    for separator in ",\t;|":
        style: dict[str, Any] = {"delimiter": separator}
        if separator == "\t" and _has_stray_quotes(lines):
            style["quoting"] = csv.QUOTE_NONE
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(filter(any, csv.reader(lines, **style)))
        if header := find_header(rows, source.options):
            # A header typed as "id, text" says that those spaces are no part of the cells.
            _, *names = rows[header.row]
            style["skipinitialspace"] = len(names) > 0 and all(n[:1] == " " for n in names)
            rank = header.strength, sum(len(row) == len(header.names) for row in rows)
            best = (rank, header, style) if rank > best[0] else best
    return best[1:]


def _has_stray_quotes(lines: list[str]) -> bool:
    """Tab-separated files are often written with no quoting at all."""
    try:
        list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error:
        return len({line.count("\t") for line in lines if line.strip()}) == 1
    return False


def _guarded(cell: Any) -> Any:
    if isinstance(cell, list | dict):
        return to_json(cell)
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


class _Echo:
    def write(self, line: str) -> str:
        return line


def write(documents: Iterable[Document], remarks: Remarks, separator: str = ",") -> Iterator[str]:
    """A note's text and other fields are on its first row, so that size grows in proportion."""
    writer, documents = csv.writer(_Echo(), delimiter=separator), iter(documents)
    first = list(islice(documents, COLUMNS_FROM))
    names = dict.fromkeys(key for document in first for key in other_fields(document, _COLUMNS))
    yield writer.writerow(map(_guarded, [*_COLUMNS, *names]))
    for position, document in enumerate(chain(first, documents)):
        name, text = name_of(document, position), document.text
        fields = other_fields(document, _COLUMNS)
        remark_if_unannotated(document, name, remarks)
        for key in fields.keys() - names.keys():
            remarks.add("value", "left out, as the first notes have no such field", key)
        mentions = [
            [
                *(span.start, span.end, span.label),
                " ".join(text[start:end] for start, end in span.parts),
                span.score,
                " ".join(f"{start}-{end}" for start, end in span.fragments),
            ]
            for span in document.spans or ()
        ]
        others = [fields.get(key) for key in names]
        for mention in mentions or [[None] * 6]:
            yield writer.writerow(map(_guarded, [name, text, *mention, *others]))
            text, others = "", [None] * len(others)
