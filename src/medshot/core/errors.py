"""What Medshot raises and warns. Messages name places and causes, and never quote a note."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class MedshotError(ValueError):
    """Input that Medshot cannot use."""


class MedshotWarning(UserWarning):
    """Something was repaired or left out, and the work went on."""

    places: Sequence[str] = ()  # Where, if the message names only the first few.


def warn(message: str) -> None:
    warnings.warn(message, MedshotWarning, stacklevel=2)


@contextmanager
def collected_warnings() -> Iterator[list[Warning | str]]:
    """Hold warnings back for a summary. If the work fails, they are given after all."""
    messages: list[Warning | str] = []
    try:
        with warnings.catch_warnings(action="always", category=MedshotWarning):
            warnings.showwarning = lambda message, *_, **__: messages.append(message)
            yield messages
    except MedshotError:
        for message in messages:
            warnings.warn(message, MedshotWarning, stacklevel=2)
        raise


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of any error raised inside."""
    try:
        yield
    except MedshotError as error:
        raise MedshotError(f"{place}: {error}") from None
