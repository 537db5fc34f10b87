"""The notes in a table, with a row for each note or for each mention."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

from medshot.core.errors import MedshotError, located
from medshot.core.labels import UNNAMED_LABEL
from medshot.formats.columns import HEADER_WITHIN, Header, Row, find_header, no_header
from medshot.formats.json_files import notes_of
from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source, UnknownFormat
from medshot.formats.values import Record, offset, parse_json, to_json, whole_number

PlacedRows = Iterable[tuple[str, Row]]

_LIST_COLUMNS = {"spans", "entities", "label", "labels", "annotations", "ner", "ner_tags", "tags"}
_LIST_COLUMNS |= {"tokens", "words", "tokenized_text"}
_EARLIEST_DATE = 18_000_101  # Written as a number.


def read_rows(rows: PlacedRows, source: Source, *, typed: bool = False) -> Iterator[Note]:
    """A `typed` table was made by a program: its header comes first, and no row is a spacer."""
    rows = ((place, row) for place, row in rows if typed or not all(map(_is_blank, row)))
    head = list(islice(rows, 4 * HEADER_WITHIN))
    candidates = [row for _, row in head[: 1 if typed else HEADER_WITHIN]]
    if not (header := find_header(candidates, source.options)):
        raise UnknownFormat(f"{source.path}: {no_header(source.options)}")
    with located(f"{source.path}, {head[header.row][0]}"):
        header.check(source.options)
    titles, head = head[header.row][1], head[header.row + 1 :]
    body = (
        (place, row) for place, row in chain(head, rows) if typed or len(row) < 2 or row != titles
    )
    if _has_mentions(header, [row for _, row in head]):
        yield from _by_mention(body, header, source)
        return
    # The text and the id are put under their usual names, so no option is left to apply.
    options, source.options = (
        source.options,
        replace(source.options, text_column=None, id_column=None),
    )
    for place, row in body:
        with source.record(place, to_json(row) if options.on_bad else ""):
            yield from notes_of(_record(row, header, source), source)
    source.options = options


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _is_nothing(cell: Any) -> bool:
    return str(cell).strip().lower() in ("", "-", "none", "null", "na", "n/a", "nan")


def _has_mentions(header: Header, rows: list[Row]) -> bool:
    """Columns called start and end may hold dates instead."""
    if not {"start", "end"} <= header.roles.keys():
        return False
    starts = [cell for row in rows for cell in row[header.roles["start"] :][:1]]
    numbers = [whole_number(start) for start in starts if not _is_nothing(start)]
    return not numbers or any(n is not None and n < _EARLIEST_DATE for n in numbers)


def _cells(row: Row, header: Header, source: Source, *roles: str) -> tuple[Record, Record]:
    """The cells that have one of `roles`, by role, and the others by their column's name."""
    if not all(map(_is_blank, row[len(header.names) :])):
        raise MedshotError("it has more cells than the header; quote any text with a separator")
    role_of = {column: role for role, column in header.roles.items() if role in roles}
    ours: Record = {}
    others: Record = {}
    for column, (name, cell) in enumerate(zip_longest(header.names, row[: len(header.names)])):
        if isinstance(cell, str):
            source.check_decoded(cell)
        elif isinstance(cell, float) and math.isnan(cell):
            cell = None
        if column in role_of:
            ours[role_of[column]] = cell
        elif name or not _is_blank(cell):
            others[name if name and name not in others else f"{name} (column {column + 1})"] = cell
    ours["id"] = None if _is_blank(ours.get("id")) else ours["id"]
    return ours, others


def _record(row: Row, header: Header, source: Source) -> Record:
    text_name = header.names[header.roles["text"]]
    is_tokens = text_name.lower() in _LIST_COLUMNS
    ours, others = _cells(row, header, source, "id", *["text"] * (not is_tokens))
    for name, cell in others.items():
        is_known = name.lower() in _LIST_COLUMNS
        if is_known and _is_blank(cell):
            others[name] = None
        elif isinstance(cell, str) and (
            cell.startswith('[{"start"') or (is_known and re.match(r'\s*\[\s*[]["{\d]', cell))
        ):
            with located(f"column {name}"):
                others[name] = parse_json(cell)
    if not is_tokens:
        ours["text"] = _text(ours["text"])
    return {f"input_{k}" if k.lower() in ours else k: v for k, v in others.items()} | ours


def _text(cell: Any) -> Any:
    return "" if cell is None else cell if isinstance(cell, list | dict | bytes) else str(cell)


def _by_mention(rows: PlacedRows, header: Header, source: Source) -> Iterator[Note]:
    """A row with no text belongs to the note with its id, or else to the row above."""
    notes: dict[tuple[str, str], tuple[str, Note]] = {}
    marks: dict[tuple[str, str], list[Mark]] = {}
    text_of: dict[str, str] = {}
    entries = []
    for place, row in rows:
        with source.record(place, to_json(row) if source.options.on_bad else ""):
            ours, others = _cells(row, header, source, *header.roles)
            mark = _mark(ours, "label" in header.roles) if source.options.annotations else None
            entries.append((place, ours, others, mark))
            if text := str(_text(ours["text"])):
                text_of.setdefault(str(ours["id"]), text)
    key = ("", "")
    for place, ours, others, mark in entries:
        name, text = str(ours["id"]), str(_text(ours["text"]))
        if text or (ours["id"] is not None and name != key[0]):
            key = name, text or text_of.get(name, "")
        notes.setdefault(key, (place, Note(key[1], None, ours["id"], others)))
        marks.setdefault(key, []).extend([mark] if mark else [])
    for key, (place, note) in notes.items():
        source.place, source.raw = place, ""
        yield note._replace(marks=marks[key])


def _mark(cells: Record, has_labels: bool) -> Mark | None:
    if _is_nothing(cells["start"]) and _is_nothing(cells["end"]):
        if not _is_nothing(cells.get("quote")):
            raise MedshotError("the mention has no start and end")
        return None
    parts = [(offset(cells["start"], "start"), offset(cells["end"], "end"))]
    quote = str(_text(cells.get("quote")))
    if not _is_blank(fragments := cells.get("fragments")):
        pairs = (pair.partition("-") for pair in str(fragments).split())
        parts = [(offset(a, "fragments"), offset(b, "fragments")) for a, _, b in pairs]
    score = str(cells.get("score")).replace(",", ".")
    who = cells.get("annotator")
    return Mark(
        parts,
        str(_text(cells["label"])) if has_labels else UNNAMED_LABEL,
        quote,
        float(score) if re.fullmatch(r"\d+(\.\d+)?(e-\d+)?", score) else None,
        annotator=None if _is_blank(who) else str(who),
    )
