"""SMM4H's two files with no header: tweets (id, text) and spans (id, type, start, end, text)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from medshot.core.errors import MedshotError
from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source, open_source, suffix_of

PAIRINGS = (("tweets", "spans"), ("spans", "tweets"))
_TWEET = re.compile(r"([\w-]*\d[\w-]*)\t([^\t\r\n]*)\s*")
_SPAN = re.compile(r"([^\t]+)\t([^\t\d][^\t]*)\t(\d{1,12})\t(\d{1,12})\t([^\t\r\n]*)(?s:.*)")


def partner(path: Path, own: str, other: str) -> Path | None:
    """The file with `other` in its name in place of `own`: tweets for spans, or the reverse."""
    if suffix_of(path) != ".tsv" or own not in path.name:
        return None
    return found if (found := path.with_name(path.name.replace(own, other))).is_file() else None


def recognises(source: Source) -> bool:
    lines = [line for line in source.head[:10] if line.strip()]
    return suffix_of(source.path) == ".tsv" and any(
        lines and all(map(row.fullmatch, lines)) for row in (_TWEET, _SPAN)
    )


def read(source: Source) -> Iterator[Note]:
    path = partner(source.path, "tweets", "spans") if source.options.annotations else None
    marks = _marks(path, source) if path else {}
    for number, line in enumerate(source.lines, 1):
        if line.strip():
            with source.record(f"line {number}", line):
                if not (match := _TWEET.fullmatch(line)):
                    raise MedshotError(
                        "expected an id, a tab and a text; a file of spans needs its texts "
                        "beside it, named as spans.tsv and tweets.tsv are"
                    )
                yield Note(match[2], marks.pop(match[1], []) if path else None, match[1])
    for name in marks:
        raise MedshotError(f"{path}: has spans of {name}, which is not in {source.path}")


def _marks(path: Path, tweets: Source) -> dict[str, list[Mark]]:
    marks = defaultdict(list)
    with open_source(path, tweets.options) as source:
        for number, line in enumerate(source.lines, 1):
            if match := _SPAN.fullmatch(line):
                name, label, start, end, quote = match.groups()
                marks[name].append(Mark([(int(start), int(end))], label, quote))
            elif line.strip():
                cause = "expected id, type, start, end and text, separated by tabs"
                raise source.error(cause, f"line {number}")
    return marks
