"""Tag schemes. IO, IOB1, IOB2, BIOES and BILOU all become ranges of tokens here."""

import re
from collections.abc import Iterator, Sequence

from medshot.core.labels import UNNAMED_LABEL

TAG = re.compile(r"O|[BIESLU]-\S.*", re.IGNORECASE)


def full_tag(tag: str) -> str:
    """A bare label is an IO tag, and a bare B or I is of a mention with no type."""
    if TAG.fullmatch(tag):
        return tag
    return f"{tag}-{UNNAMED_LABEL}" if tag in ("B", "I", "E", "S") else f"I-{tag}"


def decode_tags(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Yield start, stop and label. A tag that continues nothing opens a mention, as conlleval."""
    start, current = 0, ""
    for index, tag in enumerate([*tags, "O"]):
        role, label = tag[0].upper(), tag[2:]
        if current and (label != current or role in "BSU"):
            yield start, index, current
            current = ""
        if label and not current:
            start, current = index, label
        if role in "ESLU":
            yield start, index + 1, current
            current = ""
