"""A text and the mentions in it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import pairwise
from typing import Any

from medshot.core.errors import MedshotError
from medshot.core.highlight import Palette, html_fragment

MAX_CHARACTERS = 20_000_000


@dataclass(frozen=True, slots=True)
class Span:
    """A mention. Offsets are code points, and `end` is exclusive.

    A discontinuous mention lists its `fragments`; `start`, `end` and `text` cover them all.
    `Document` fills in `text`. `fields` carries whatever else a file said of the mention.
    """

    start: int
    end: int
    label: str
    text: str = ""
    score: float | None = None
    _: KW_ONLY
    fragments: tuple[tuple[int, int], ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.end:
            raise MedshotError(f"span {self.start}-{self.end} is empty, backwards or negative")
        if not isinstance(self.label, str) or not self.label.strip():
            raise MedshotError(f"span {self.start}-{self.end} needs a label")
        parts = tuple(sorted((start, end) for start, end in self.fragments))
        if parts and not (
            (parts[0][0], parts[-1][1]) == (self.start, self.end)
            and all(start < end for start, end in parts)
            and all(left[1] <= right[0] for left, right in pairwise(parts))
        ):
            raise MedshotError(
                f"the fragments of span {self.start}-{self.end} must run from its start to its "
                "end without overlapping"
            )
        object.__setattr__(self, "fragments", parts if len(parts) > 1 else ())

    @property
    def parts(self) -> tuple[tuple[int, int], ...]:
        """The stretches of text that the mention consists of: one, unless it is discontinuous."""
        return self.fragments or ((self.start, self.end),)


@dataclass(frozen=True, slots=True)
class Document:
    """A note. `spans` is `None` if nobody annotated it, and empty if it has no entities."""

    text: str
    spans: Sequence[Span] | None = None
    _: KW_ONLY
    id: str | int | None = None
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise MedshotError(f"the text must be a string, not {type(self.text).__name__}")
        if len(self.text) > MAX_CHARACTERS:
            raise MedshotError(f"the text is longer than {MAX_CHARACTERS:,} characters; split it")
        if self.spans is not None:
            object.__setattr__(self, "spans", tuple(map(self._anchored, self.spans)))

    def _anchored(self, span: Span) -> Span:
        if span.end > len(self.text):
            raise MedshotError(
                f"span {span.start}-{span.end} runs past the end of the text, "
                f"which has {len(self.text)} characters"
            )
        covered = self.text[span.start : span.end]
        if span.text == covered:
            return span
        if span.text:
            raise MedshotError(
                f"span {span.start}-{span.end} quotes other text than stands at those offsets"
            )
        return replace(span, text=covered)

    def _repr_html_(self) -> str:
        return html_fragment(self, Palette())


def name_of(document: Document, position: int) -> str:
    """What to call a document in a message: its id, or else its position counted from 1."""
    return str(position + 1 if document.id is None else document.id)
