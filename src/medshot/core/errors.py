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
def collected_warnings() -> Iterator[list[str]]:
    """Hold warnings back for a summary. If the work fails, they are given after all."""
    messages: list[str] = []
    try:
        with warnings.catch_warnings(action="always", category=MedshotWarning):
            warnings.showwarning = lambda message, *_, **__: messages.append(str(message))
            yield messages
    except MedshotError:
        for message in messages:
            warn(message)
        raise


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of any error raised inside."""
    try:
        yield
    except MedshotError as error:
        raise MedshotError(f"{place}: {error}") from None
