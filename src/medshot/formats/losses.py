"""What a writer could not put into its format."""

from collections import defaultdict
from typing import Self

from medshot.core.errors import MedshotError, warn
from medshot.core.wording import some_of


class Losses:
    """Collects losses while a file is written, and warns once of each kind at the end."""

    def __init__(self, target: str) -> None:
        self._target = target
        self._places: dict[str, list[str]] = defaultdict(list)

    def add(self, what: str, place: str) -> None:
        self._places[what].append(place)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, UnicodeEncodeError):
            raise MedshotError(
                f"{self._target}: a note holds half of a surrogate pair, which only JSON can store"
            ) from None
        if error is None:
            for what, places in self._places.items():
                distinct = list(dict.fromkeys(places))
                warn(f"{self._target}: {what} ({len(places):,}): {some_of(distinct)}")
