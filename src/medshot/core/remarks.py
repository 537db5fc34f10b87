"""Gather what was changed or left out, to warn once of each kind."""

import warnings
from collections import Counter, defaultdict
from typing import Self

from medshot.core.errors import MedshotWarning
from medshot.core.wording import counted, some_of

_MOST_PLACES = 10_000  # Kept of each kind, so that a long job's memory stays flat.


class Remarks:
    """Warns at `report`, or when its `with` block ends well."""

    def __init__(self, subject: str = "") -> None:
        self._prefix = f"{subject}: " if subject else ""
        self._counts: Counter[tuple[str, str]] = Counter()
        self._places: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)

    def add(self, noun: str, fate: str, place: str) -> None:
        self._counts[noun, fate] += 1
        if len(places := self._places[noun, fate]) < _MOST_PLACES:
            places[place] = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            self.report()

    def report(self) -> None:
        for (noun, fate), number in self._counts.items():
            places = list(self._places[noun, fate])
            more = "" if len(places) < _MOST_PLACES else " at least"
            warning = MedshotWarning(
                f"{self._prefix}{counted(number, noun)} {fate}: {some_of(places)}{more}"
            )
            warning.places = places
            warnings.warn(warning, stacklevel=2)
