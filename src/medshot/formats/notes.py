"""A note as a file gives it, before its offsets, annotators and labels are checked."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple


class Mark(NamedTuple):
    parts: Sequence[tuple[int, int]]
    label: str
    quote: str = ""
    score: float | None = None
    fields: Mapping[str, Any] = {}
    annotator: str | None = None


class Note(NamedTuple):
    text: str
    marks: Iterable[Mark] | None = None  # Lazy, where reading them can fail.
    id: str | int | None = None
    fields: Mapping[str, Any] = {}
    annotator: str | None = None
    units: Sequence[str] = ("characters",)  # What the offsets may count, the likeliest first.
