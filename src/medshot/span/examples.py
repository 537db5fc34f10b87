"""Annotated notes as windows, with the mentions that the span model can learn from each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from medshot.core.alignment import align
from medshot.core.document import Document, Span
from medshot.core.remarks import Remarks
from medshot.core.windows import Window
from medshot.core.words import Words
from medshot.span.encoder import Encoder
from medshot.span.features import MAX_WIDTH


class Mention(NamedTuple):
    first: int
    last: int
    label: int
    usable: bool  # If not, the spans inside it are neither right nor wrong for its label.


@dataclass(frozen=True)
class Example:
    """One window of an annotated note, with the mentions that touch it."""

    note: int  # Which of the annotated notes it is from.
    words: Words
    window: Window
    mentions: list[Mention]

    @property
    def positives(self) -> list[Mention]:
        return [m for m in self.mentions if m.usable and m.first in self.window.owned]


def make_examples(
    documents: Iterable[Document], labels: Sequence[str], encoder: Encoder, remarks: Remarks
) -> list[Example]:
    """The windows of the annotated documents. `remarks` gets what is changed or left out."""
    examples: list[Example] = []
    for note, (words, mentions) in enumerate(align(documents, remarks)):
        windows = [Example(note, words, window, []) for window in encoder.windows(words)]
        owners = [number for number, example in enumerate(windows) for _ in example.window.owned]
        for span, at, place in mentions:
            if obstacle := _obstacle(span, at, windows[owners[at.start]].window):
                remarks.add("mention", f"not used, as {obstacle}", place)
            mention = Mention(at.start, at[-1], labels.index(span.label), not obstacle)
            for example in windows[owners[at.start] : owners[at[-1]] + 1]:
                if mention not in example.mentions:
                    example.mentions.append(mention)
        examples += windows
    return examples


def _obstacle(span: Span, at: range, window: Window) -> str | None:
    if span.fragments:
        return "discontinuous"
    if len(at) > MAX_WIDTH:
        return f"longer than {MAX_WIDTH} words"
    if at.stop > window.seen.stop:
        return "running across a sentence or paragraph break"
    return None


def nesting_of(examples: Iterable[Example]) -> list[list[int]]:
    """The pairs of an outer label and a label that stood within it."""
    pairs = {
        (outer.label, inner.label)
        for example in examples
        for outer in example.positives
        for inner in example.mentions
        if inner != outer and outer.first <= inner.first <= inner.last <= outer.last
    }
    return sorted(map(list, pairs))
