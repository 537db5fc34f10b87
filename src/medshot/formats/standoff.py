"""Spans from formats that give offsets and quote the text."""

from collections.abc import Mapping, Sequence
from typing import Any

from medshot.core.document import Span
from medshot.core.errors import MedshotError


def quoted_span(
    text: str,
    parts: Sequence[tuple[int, int]],
    label: str,
    quote: str,
    fields: Mapping[str, Any] | None = None,
) -> Span:
    """Check the offsets against the quote, which tools write with spacing of their own."""
    start, end = min(parts)[0], max(parts)[1]
    span = Span(start, end, label, text[start:end], fragments=tuple(parts), fields=fields or {})
    found = "".join(text[left:right] for left, right in parts)
    if end > len(text) or _letters(found) != _letters(quote):
        hint = "; the text has CRLF line endings, which may have been counted as one character"
        raise MedshotError(
            f"span {start}-{end} quotes other text than stands at those offsets"
            + (hint if "\r\n" in text else "")
        )
    return span


def one_line(text: str) -> str:
    """The text with a space for each tab and line break, so that offsets still hold."""
    return text.translate(_BREAKS)


_BREAKS = dict.fromkeys(map(ord, "\t\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029"), " ")


def _letters(text: str) -> str:
    # PubTator exports write a space for each double quote inside a mention.
    return "".join(text.replace('"', " ").split())
