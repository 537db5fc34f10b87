"""Parse JSON, and take checked values from it."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from medshot.core.errors import MedshotError, located

Item = TypeVar("Item")
Record = dict[str, Any]


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.strip() else ""
        cause = f"not valid JSON at {line}column {error.colno} ({error.msg.removesuffix(' at')})"
    except (RecursionError, ValueError):
        cause = "the JSON is nested too deeply, or has a number with thousands of digits"
    raise MedshotError(cause)  # Out here, since the parser's own error holds the note.


# Escaping all but ASCII keeps a record on one line for every reader, whatever the note holds.
to_json = json.JSONEncoder(default=str).encode


def as_object(value: Any, what: str) -> Record:
    if not isinstance(value, dict):
        raise MedshotError(f"{what} must be a JSON object, not {_json_type(value)}")
    return value


def key_of(fields: Record, *names: str) -> str | None:
    """The first of `names` that is a field, as it is spelled there."""
    for name in names:
        if name in fields:
            return name
        for key in fields:
            if key.strip().lower() == name.lower():
                return key
    return None


def take(fields: Record, name: str, kind: Any) -> Any:
    """Remove a field, whatever the letter case of its name, and check its type."""
    key = key_of(fields, name)
    value = None if key is None else fields.pop(key)
    if not isinstance(value, kind):
        cause = "is missing" if key is None else f"cannot be {_json_type(value)}"
        raise MedshotError(f'"{name}" {cause}')
    return value


def take_objects(fields: Record, name: str) -> list[Record]:
    return [as_object(item, f'each of "{name}"') for item in take(fields, name, list | None) or ()]


def take_range(fields: Record, start: str = "start", end: str = "end") -> list[tuple[int, int]]:
    return [(offset(take(fields, start, object), start), offset(take(fields, end, object), end))]


def each(items: Any, name: str, convert: Callable[[Any], Iterable[Item]]) -> Iterator[Item]:
    """Convert a list's items, lazily, naming the item in any error."""
    if not isinstance(items, list):
        raise MedshotError(f'"{name}" cannot be {_json_type(items)}')
    for number, item in enumerate(items, 1):
        with located(f"item {number} of {name}"):
            yield from convert(item)


def whole_number(value: Any) -> int | None:
    """Also as a spreadsheet leaves one: 6.0, "6" or "6E+00"."""
    try:
        number = float(value)
    except (OverflowError, TypeError, ValueError):
        return None
    is_fit = number.is_integer() and 0 <= number < 1e12 and not isinstance(value, bool)
    return int(number) if is_fit else None


def offset(value: Any, name: str) -> int:
    if (number := whole_number(value)) is None:
        cause = "is missing" if value is None else "must be a whole number from 0"
        raise MedshotError(f'"{name}" {cause}')
    return number


def triple(item: Any) -> tuple[int, int, str]:
    if not isinstance(item, list) or len(item) < 3 or not isinstance(item[2], str | int):
        raise MedshotError("expected [start, end, label]")
    return offset(item[0], "start"), offset(item[1], "end"), str(item[2])


def _json_type(value: Any) -> str:
    names = {dict: "an object", list: "a list", str: "a string", bool: "true or false"}
    return "null" if value is None else names.get(type(value), "a number")
