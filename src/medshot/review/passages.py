"""Cut notes into passages that are quick to read, and deal them out at random."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random

from medshot.core.document import Document, name_of
from medshot.core.errors import MedshotError, warn
from medshot.core.sentences import split_sentences
from medshot.core.words import Gap, split_words
from medshot.formats.project import Passage

MOST_NOTES, _MOST_CHARACTERS = 100_000, 200_000_000
_FEWEST_WORDS, _CONTEXT = 10, 160


def pool_of(notes: Iterable[Document]) -> list[Document]:
    pool, size, notes = [], 0, iter(notes)
    for note in islice(notes, MOST_NOTES):
        pool.append(note)
        if (size := size + len(note.text)) > _MOST_CHARACTERS:
            break
    if next(notes, None) is not None:
        warn(f"passages come from the first {len(pool):,} notes; shuffle them if they are sorted")
    if not any(note.text.strip() for note in pool):
        raise MedshotError("the notes have no text to review")
    return pool


def stretches(text: str) -> Iterator[tuple[int, int]]:
    """Sentences, a short one being joined to the next in its paragraph."""
    words, first = split_words(text), 0
    for sentence in split_sentences(words):
        stop = sentence.stop
        is_last = stop == len(words.strings) or words.gaps[stop] == Gap.PARAGRAPH
        if is_last or stop - first >= _FEWEST_WORDS:
            yield int(words.starts[first]), int(words.ends[stop - 1])
            first = stop


def dealt(notes: list[Document], random: Random) -> Iterator[Passage]:
    """Each distinct passage once: one from every note, and then another."""

    def passages(position: int) -> Iterator[Passage]:
        text, name = notes[position].text, name_of(notes[position], position)
        places = list(stretches(text))
        for start, end in random.sample(places, len(places)):
            before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
            if start > _CONTEXT:
                before = f"… {before.partition(' ')[2]}"
            if end + _CONTEXT < len(text):
                after = f"{after.rpartition(' ')[0]} …"
            yield Passage(text[start:end], name, start, before, after)

    waiting, seen = deque(map(passages, random.sample(range(len(notes)), len(notes)))), set()
    while waiting:
        if passage := next(note := waiting.popleft(), None):
            waiting.append(note)
            if passage.key not in seen:
                seen.add(passage.key)
                yield passage
