"""Line annotated mentions up with words, and say which of them cannot be learned as marked."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from medshot.core.document import Document, Span, name_of
from medshot.core.errors import warn
from medshot.core.windows import Window
from medshot.core.wording import counted, some_of
from medshot.core.words import Words, split_words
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

    words: Words
    window: Window
    mentions: list[Mention]

    @property
    def positives(self) -> list[Mention]:
        return [m for m in self.mentions if m.usable and m.first in self.window.owned]


def make_examples(
    documents: Iterable[Document], labels: Sequence[str], encoder: Encoder
) -> list[Example]:
    """The windows of the annotated documents. Warns of all that it changes or leaves out."""
    examples: list[Example] = []
    problems: dict[tuple[str, str], list[str]] = defaultdict(list)
    for position, document in enumerate(documents):
        name = name_of(document, position)
        if document.spans is None:
            problems["note", "not used, as unannotated (no spans, not even [])"].append(name)
            continue
        words = split_words(document.text)
        windows = [Example(words, window, []) for window in encoder.windows(words)]
        owners = [number for number, example in enumerate(windows) for _ in example.window.owned]
        for span in document.spans:
            place, at = f"{name} at {span.start}-{span.end}", words.covering(span.start, span.end)
            obstacle = _obstacle(span, at, windows[owners[at.start]].window if at else None)
            if obstacle:
                problems["mention", f"not used, as {obstacle}"].append(place)
            elif span.start > words.starts[at.start] or span.end < words.ends[at[-1]]:
                problems["mention", "widened to whole words"].append(place)
            if at:
                mention = Mention(at.start, at[-1], labels.index(span.label), not obstacle)
                for example in windows[owners[at.start] : owners[at[-1]] + 1]:
                    if mention not in example.mentions:
                        example.mentions.append(mention)
        examples += windows
    for (noun, what), places in problems.items():
        warn(f"{counted(len(places), noun)} {what}: {some_of(places)}")
    return examples


def _obstacle(span: Span, at: range, window: Window | None) -> str | None:
    if window is None:
        return "blank"
    if span.fragments:
        return "discontinuous"
    if len(at) > MAX_WIDTH:
        return f"longer than {MAX_WIDTH} words"
    if at.stop > window.seen.stop:
        return "running across a sentence or paragraph break"
    return None


def nesting_of(examples: Iterable[Example]) -> list[tuple[int, int]]:
    """The pairs of an outer label and a label that stood within it."""
    return sorted(
        {
            (outer.label, inner.label)
            for example in examples
            for outer in example.positives
            for inner in example.mentions
            if inner != outer and outer.first <= inner.first <= inner.last <= outer.last
        }
    )
