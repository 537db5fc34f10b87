"""Records of tokens: GLiNER's, with ranges, and Hugging Face's, with a tag for each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from medshot.core.errors import MedshotError
from medshot.core.tags import decode_tags, full_tag
from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source
from medshot.formats.values import Record, each, key_of, take, triple

_TOKENS, TAGS = ("tokens", "words"), ("ner_tags", "ner", "tags", "labels")


def token_marks(
    tokens: Sequence[str], ranges: Iterable[tuple[int, int, str]], shift: int = 0
) -> Iterator[Mark]:
    """Ranges of tokens as marks in those tokens, joined by spaces."""
    starts = list(accumulate((len(token) + 1 for token in tokens), initial=shift))
    for start, stop, label in ranges:
        if not start < stop <= len(tokens):
            raise MedshotError(f"tokens {start} to {stop - 1} are not among the {len(tokens)}")
        yield Mark([(starts[start], starts[stop] - 1)], label)


def matches_gliner(record: Record) -> bool:
    return bool(key_of(record, "tokenized_text"))


def read_gliner(record: Record, source: Source) -> Iterator[Note]:
    tokens, given = _tokens(record, "tokenized_text"), take(record, "ner", object)
    ranges = ((a, b + 1, label) for a, b, label in each(given, "ner", lambda i: [triple(i)]))
    marks = None if given is None else token_marks(tokens, ranges)
    yield Note(" ".join(tokens), marks, take(record, "id", object), record)


def matches_tags(record: Record) -> bool:
    tokens, tags = (record.get(key_of(record, *names) or "") for names in (_TOKENS, TAGS))
    if not key_of(record, "text"):
        return isinstance(tokens, list)
    return (
        isinstance(tokens, list)
        and isinstance(tags, list)
        and len(tokens) == len(tags) > 0
        and isinstance(tokens[0], str)
        and isinstance(tags[0], str | int)
    )


def read_tags(record: Record, source: Source) -> Iterator[Note]:
    """The text is the record's own if it has one, and else the tokens joined by spaces."""
    tokens = _tokens(record, key_of(record, *_TOKENS) or "tokens")
    tags = take(record, key_of(record, *TAGS) or "ner_tags", list | None)
    text = take(record, "text", str | None) or " ".join(tokens)

    def marks() -> Iterator[Mark]:
        if len(tags) != len(tokens):
            raise MedshotError(f"there are {len(tokens)} tokens and {len(tags)} tags")
        places = [(0, 0)]
        for number, token in enumerate(tokens, 1):
            if (start := text.find(token, places[-1][1])) < 0:
                raise MedshotError(f'token {number} is not in "text"; remove that field')
            places.append((start, start + len(token)))
        for a, b, label in decode_tags([_named(tag, source.options.tag_names) for tag in tags]):
            yield Mark([(places[a + 1][0], places[b][1])], label)

    yield Note(text, None if tags is None else marks(), take(record, "id", object), record)


def _tokens(record: Record, key: str) -> list[str]:
    tokens: list[str] = take(record, key, list)
    if not all(isinstance(token, str) for token in tokens):
        raise MedshotError(f'"{key}" must be a list of strings')
    return tokens


def _named(tag: Any, names: Sequence[str]) -> str:
    if isinstance(tag, str) and not tag.isdecimal():
        return full_tag(tag)
    if not names:
        raise MedshotError("the tags are numbers; name them in order with --tag-names O,B-Drug,...")
    if not (str(tag).isdecimal() and len(str(tag)) < 9 and int(tag) < len(names)):
        raise MedshotError(f"a tag is not a number from 0 to {len(names) - 1}; see --tag-names")
    return full_tag(names[int(tag)])
