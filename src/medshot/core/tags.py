"""Tag schemes. IO, IOB1, IOB2, BIOES and BILOU all become ranges of tokens here."""

import re
from collections.abc import Iterator, Sequence

TAG = re.compile(r"O|[BIESLU]-\S.*", re.IGNORECASE)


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
