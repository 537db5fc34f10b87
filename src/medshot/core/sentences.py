"""Find where sentences begin."""

from collections.abc import Iterable, Iterator, Sequence

from medshot.core.words import Gap, Words

_LONGEST = 200  # Words. Text that runs on for longer is cut.


def opens_sentence(words: Sequence[str], gaps: Sequence[Gap], index: int) -> bool:
    """True only where that is clear."""
    if gaps[index] == Gap.PARAGRAPH:
        return True
    if gaps[index] == Gap.NONE or words[index - 1] not in ".!?":
        return False
    if words[index].islower():
        return False
    # A full stop after a short word may mark an abbreviation: "Dr. Shah", "E. Coli", "b.i.d."
    last = words[index - 2]
    return gaps[index] == Gap.LINE or len(last) > 4 or not (last.istitle() or len(last) < 3)


def split_sentences(words: Words, keep_whole: Iterable[range] = ()) -> Iterator[range]:
    """A new line starts a sentence too, unless it goes on in lower case from an unfinished one."""
    strings, gaps = words.strings, words.gaps
    inside = {index for stretch in keep_whole for index in stretch[1:]}
    start = 0
    for index in range(1, len(strings)):
        runs_on = strings[index].islower() and strings[index - 1] not in ".!?"
        if index not in inside and (
            opens_sentence(strings, gaps, index)
            or (gaps[index] == Gap.LINE and not runs_on)
            or index - start >= _LONGEST
        ):
            yield range(start, index)
            start = index
    if strings:
        yield range(start, len(strings))
