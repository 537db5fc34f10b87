"""What Medshot raises and warns. Messages name places and causes, and never quote a note."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class MedshotError(ValueError):
    """Input that Medshot cannot use."""


class MedshotWarning(UserWarning):
    """Something was repaired or left out, and the work went on."""


def warn(message: str) -> None:
    warnings.warn(message, MedshotWarning, stacklevel=2)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of any error raised inside."""
    try:
        yield
    except MedshotError as error:
        raise MedshotError(f"{place}: {error}") from None
