"""What a user can say about a file that the file does not say itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class BadRecord(NamedTuple):
    place: str
    error: str
    record: str  # As it stood in the file, where the format has records of its own.


@dataclass(frozen=True, kw_only=True)
class Options:
    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    offsets: str | None = None
    annotator: str | None = None
    tag_names: Sequence[str] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    keep: Sequence[str] = ()
    annotations: bool = True  # If false, faults in the annotations do not matter.
    predictions: bool = False  # Read what a model suggested, where a format keeps that apart.
    on_bad: Callable[[BadRecord], object] | None = None  # Takes the place of an error.
    watch: Callable[[Callable[[], float | None]], object] | None = (
        None  # Is given a gauge of the share read.
    )
