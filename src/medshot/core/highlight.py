"""Show mentions in their text: the cutting that every display shares, and its HTML."""

from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from medshot.core.document import Document, Span

_COLOURS = (
    "#bfe3ff", "#ffd9a8", "#bdeccb", "#f7c8e0", "#f5eea0", "#d9d0ff",
    "#b5ece8", "#ffc9bd", "#dcebb0", "#e6d5bf", "#c9d6f0", "#e0e0e0",
)  # fmt: skip
_TEXT_STYLE = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:2"
_LABEL_STYLE = "font:600 .68em system-ui,sans-serif;margin-left:.45em;user-select:none;opacity:.75"


class Palette(dict[str, str]):
    """Light colours, given to labels in the order in which they are first shown."""

    def __missing__(self, label: str) -> str:
        return self.setdefault(label, _COLOURS[len(self) % len(_COLOURS)])


class Segment(NamedTuple):
    text: str
    inside: "Span | None"  # The shortest mention that covers it.
    opening: "list[Span]"  # The mentions that start with it, or have a fragment that does.
    closing: "list[Span]"


def segments(document: "Document") -> Iterator[Segment]:
    """Cut the text at each edge of a mention, so that nested and crossing ones all show."""
    opening, closing = defaultdict(list), defaultdict(list)
    for span in sorted(document.spans or (), key=_length):
        for start, end in span.parts:
            opening[start].append(span)
            closing[end].append(span)
    active: list[Span] = []
    for start, end in pairwise(sorted({0, len(document.text), *opening, *closing})):
        active += opening[start]
        inside = min(active, key=_length, default=None)
        yield Segment(document.text[start:end], inside, opening[start], closing[end])
        for span in closing[end]:
            active.remove(span)


def _length(span: "Span") -> int:
    return span.end - span.start


def html_fragment(document: "Document", palette: Palette) -> str:
    """Styled inline, since a notebook may strip style sheets."""
    parts = []
    for text, inside, _, closing in segments(document):
        if inside is None:
            parts.append(escape(text))
            continue
        style = (
            f"background:{palette[inside.label]};color:#111;padding:.15em .25em;border-radius:.25em"
        )
        title = inside.label + ("" if inside.score is None else f" {inside.score:.2f}")
        labels = "".join(f'<span style="{_LABEL_STYLE}">{escape(s.label)}</span>' for s in closing)
        parts.append(f'<mark style="{style}" title="{escape(title)}">{escape(text)}{labels}</mark>')
    # Jupyter would otherwise typeset whatever stands between two dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="{_TEXT_STYLE}">{"".join(parts)}</div>'
    )
