"""A user's terms: a table with a label for each, or a plain list for one label."""

import csv
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from medshot.core.errors import MedshotError
from medshot.core.labels import folded
from medshot.formats.options import Options
from medshot.formats.source import open_source, suffix_of, unzipped

_TERM_NAMES = ("term", "terms", "text", "name", "mention", "synonym")
_LABEL_NAMES = ("label", "type", "category")


def read_terms(
    path: Path, label: str, known: Collection[str], encoding: str | None
) -> dict[str, list[str]]:
    """A plain list's label is `label`, or else the known one that it is named for, or the only."""
    with open_source(path, Options(encoding=encoding)) as source:
        lines = list(source.lines)
    separators = "\t;," if suffix_of(path) in (".csv", ".tsv") else "\t"
    separator = max(separators, key=lambda mark: sum(mark in line for line in lines[:50]))
    table = (
        csv.reader(lines, delimiter=separator)
        if separators != "\t"
        else (line.split("\t") for line in lines)
    )
    rows = [
        (n, [cell.strip() for cell in row])
        for n, row in enumerate(table, 1)
        if "".join(row).strip()
    ]
    term_at, label_at = 0, 1 if any(any(row[1:]) for _, row in rows) else None
    for number, (_, row) in enumerate(rows[:10]):
        names = [cell.lower() for cell in row]
        if (found := _column(names, _TERM_NAMES)) is not None and (number == 0 or any(row[1:])):
            term_at, label_at, rows = found, _column(names, _LABEL_NAMES), rows[number + 1 :]
            break
    terms = defaultdict(list)
    for number, row in rows:
        if label_at is None or label:
            name = label or _implied(path, known)
        else:
            name = "".join(row[label_at : label_at + 1])
        if not (name and (term := "".join(row[term_at : term_at + 1]))):
            raise source.error("expected a term and its label", f"line {number}")
        terms[name].append(term)
    if not terms:
        raise source.error("has no terms")
    return terms


def _implied(path: Path, known: Collection[str]) -> str:
    stem = folded(unzipped(path).stem)
    named = [label for label in known if stem in (folded(label), f"{folded(label)}s")]
    if len(choices := named or list(known)) != 1:
        raise MedshotError(f"{path}: gives no labels; pass it as --terms LABEL={path}")
    return choices[0]


def _column(names: list[str], wanted: tuple[str, ...]) -> int | None:
    return next((names.index(name) for name in wanted if name in names), None)
