"""Turn a file's offsets into code points, checking them against the text that it quotes."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain

import numpy as np
import regex
from numpy.typing import NDArray

from medshot.core.errors import MedshotError
from medshot.formats.notes import Mark

UNITS = {
    "characters": "count code points",
    "utf-16": "count UTF-16 units",
    "bytes": "count UTF-8 bytes",
    "crlf": "count CRLF as one character",
    "utf-16-crlf": "count UTF-16 units, and CRLF as one",
    "graphemes": "count grapheme clusters",
    "lf": "count each line feed as CRLF",
}
NEAREST = "nearest"  # No unit: each mention goes by its quoted text.
_NEAR = 50  # Characters.
BROWSER_UNITS = ("characters", "utf-16", "crlf", "utf-16-crlf", "graphemes")

# Tools write spacing of their own, a space for a double quote, \n for a line feed, and an
# ellipsis between fragments.
_NOISE = re.compile(r'\\[nr]|[\s"]')
_ELLIPSIS = re.compile(r"\[\.\.\.\]|\.\.\.")


def known_unit(name: str) -> str:
    plain = {unit.replace("-", ""): unit for unit in [*UNITS, NEAREST]}
    plain |= {"chars": "characters", "codepoints": "characters", "utf8": "bytes"}
    if unit := plain.get(re.sub(r"[-_ ]", "", name.lower())):
        return unit
    raise MedshotError(f"offsets cannot count {name}; choose from {', '.join(UNITS)} or {NEAREST}")


def in_code_points(
    text: str, marks: Sequence[Mark], units: Sequence[str]
) -> tuple[Sequence[Mark], str]:
    """The marks in the one reading that fits them all, and that reading's unit."""
    quoted = sum(bool(mark.quote) for mark in marks)
    likeliest = converted(text, marks, units[0])
    if likeliest is not None and (len(units) == 1 or quoted == len(marks)):
        return likeliest, units[0]
    readings: dict[str, tuple[Sequence[Mark], str]] = {}
    for unit in [*units, *(UNITS if quoted else ())]:
        if (moved := converted(text, marks, unit)) is not None:
            readings.setdefault(str([mark.parts for mark in moved]), (moved, unit))
    if not readings:
        raise MedshotError(_misfit(text, marks, units[0]))
    likely = list(readings.values())
    if len(likely) > 1:
        likely = [reading for reading in likely if _on_word_edges(text, reading[0])]
    if len(likely) != 1:
        choices = " or ".join(f"{unit} (they {UNITS[unit]})" for _, unit in readings.values())
        raise MedshotError(f"the offsets can be read in several ways; pass --offsets {choices}")
    return likely[0]


def converted(text: str, marks: Sequence[Mark], unit: str) -> Sequence[Mark] | None:
    """The marks in code points, or None if one does not fit when counted in `unit`."""
    if unit != "characters" and marks:
        edges = np.concatenate([[0], _sizes(text, unit).cumsum()])
        given = np.array([edge for mark in marks for part in mark.parts for edge in part])
        found = edges.searchsorted(given, "right") - 1
        if (edges[found] != given).any():
            return None
        pairs = zip(found[::2].tolist(), found[1::2].tolist(), strict=True)
        marks = [mark._replace(parts=[next(pairs) for _ in mark.parts]) for mark in marks]
    return marks if all(_fits(text, mark) for mark in marks) else None


def nearest(text: str, mark: Mark) -> Mark | None:
    """The mark, moved to the closest place that has its quoted text, if there is one near."""
    if _fits(text, mark):
        return mark
    start, end = min(mark.parts)[0], max(mark.parts)[1]
    quote = re.compile(re.escape(mark.quote), re.IGNORECASE)
    places = [match.span() for match in quote.finditer(text, max(0, start - _NEAR), end + _NEAR)]
    if not (mark.quote and places):
        return None
    return mark._replace(parts=[min(places, key=lambda place: abs(place[0] - start))], quote="")


def length_in(text: str, unit: str) -> int:
    return len(text) if unit == "characters" else int(_sizes(text, unit).sum())


def _sizes(text: str, unit: str) -> NDArray[np.int64]:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    sizes = np.ones(len(codes), np.int64)
    if unit.startswith("utf-16"):
        sizes += codes > 0xFFFF
    if unit == "bytes":
        sizes += np.digitize(codes, [0x80, 0x800, 0x10000])
    if unit.endswith("crlf"):
        sizes[1:] -= (codes[:-1] == 13) & (codes[1:] == 10)
    if unit == "lf" and "\r" not in text:
        sizes += codes == 10
    if unit == "graphemes":
        sizes[:] = 0
        sizes[[match.start() for match in regex.finditer(r"\X", text)]] = 1
    return sizes


def _fits(text: str, mark: Mark) -> bool:
    if any(end > len(text) for _, end in mark.parts):
        return False
    found = " ".join(text[start:end] for start, end in mark.parts)
    if mark.quote in ("", found):
        return True
    found, quote = (_NOISE.sub("", unicodedata.normalize("NFKC", s)) for s in (found, mark.quote))
    return found == quote or (
        len(mark.parts) > 1 and _ELLIPSIS.sub("", found) == _ELLIPSIS.sub("", quote)
    )


def _on_word_edges(text: str, marks: Sequence[Mark]) -> bool:
    return all(
        text[start:end] == text[start:end].strip()
        and not any(0 < at < len(text) and text[at - 1 : at + 1].isalnum() for at in (start, end))
        for start, end in chain.from_iterable(mark.parts for mark in marks)
    )


def _misfit(text: str, marks: Sequence[Mark], unit: str) -> str:
    # The first mark that no longer fits is found by halving, as each try reads the whole text.
    fitting, failing = 0, len(marks)
    while failing - fitting > 1:
        middle = (fitting + failing) // 2
        fits = converted(text, marks[:middle], unit) is not None
        fitting, failing = (middle, failing) if fits else (fitting, middle)
    mark = marks[fitting]
    start, end = min(mark.parts)[0], max(mark.parts)[1]
    if end > (length := length_in(text, unit)):
        hint = "; if the offsets count another unit, pass --offsets" * (
            not mark.quote and (not text.isascii() or "\n" in text)
        )
        return f"span {start}-{end} runs past the end of the text, whose length is {length}{hint}"
    if mark.quote:
        return (
            f"span {start}-{end} quotes other text than stands at those offsets, in any unit; "
            f"mend it, or pass --offsets {NEAREST} to go by the quoted text"
        )
    return f"span {start}-{end} cuts through a character if offsets {UNITS[unit]}; see --offsets"
