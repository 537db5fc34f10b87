"""Take a share of some notes, by their size."""

from collections.abc import Sequence
from random import Random

from medshot.core.document import Document


def word_count(documents: Sequence[Document]) -> int:
    return sum(len(document.text.split()) for document in documents)


def up_to_words(documents: list[Document], most: int | None, random: Random) -> list[Document]:
    """A random choice of whole documents, with at most that many words but at least one."""
    if most is None or word_count(documents) <= most:
        return documents
    kept: list[Document] = []
    for document in random.sample(documents, len(documents)):
        if (most := most - word_count([document])) < 0 and kept:
            break
        kept.append(document)
    return kept
