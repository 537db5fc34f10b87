"""Examples typed by hand, one on each line: `Started [aspirin](Drug) for [pain](Symptom)`."""

import re
from collections.abc import Iterator
from itertools import accumulate

from medshot.core.errors import MedshotError
from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source

_LABEL = r"\]\( *(\w[\w /-]{0,60})\)"  # Unlike a link's address, it has no dot or colon.
_MARKUP = re.compile(rf"\\([][])|(\[)|{_LABEL}|(\]\(?)")
_MARKED = re.compile(_LABEL)


def recognises(head: list[str], annotations: bool) -> bool:
    """A note may hold such brackets by chance, so more is asked when it is only to be tagged."""
    lines = [line for line in head if line.strip()]
    marked = sum(bool(_MARKED.search(line)) for line in lines)
    return marked >= max(1, len(lines) / 5) if annotations else marked >= max(2, len(lines) / 2)


def read(source: Source) -> Iterator[Note]:
    for number, line in enumerate(source.lines, 1):
        if line.strip():
            with source.record(f"line {number}", line):
                yield _note(line.rstrip("\r\n"), source)


def _note(line: str, source: Source) -> Note:
    kept = list(line)  # Markup is blanked out here, so that columns still count.
    opened: list[int] = []
    marked = []
    for match in _MARKUP.finditer(line):
        escaped, opening, label, closing = match.groups()
        if escaped:
            kept[match.start()] = ""
        elif opening:
            opened.append(match.start())
        elif label and opened:
            marked.append((start := opened.pop(), match.start(), label.strip()))
            kept[start], kept[match.start() : match.end()] = "", [""] * len(match[0])
        elif closing == "]":
            del opened[-1:]
            if line.startswith(" (", match.end()):
                source.remark("bracket", "read as text, as a space stands before the label")
        else:
            raise MedshotError(
                f"column {match.start() + 1}: expected [mention](Label); write \\] for a bracket"
            )
    before = list(accumulate(map(len, kept), initial=0))
    marks = [Mark([(before[start], before[end])], label) for start, end, label in sorted(marked)]
    return Note("".join(kept), marks)
