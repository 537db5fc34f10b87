"""Errors, warnings and progress, on standard error. None of them ever shows a note's text."""

import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self, TypeVar

from medshot.core.errors import MedshotError, MedshotWarning

Item = TypeVar("Item")
LIST_PLACES = ContextVar("list_places", default=False)

# A file or a note must not be able to send commands to the terminal.
_CONTROLS = dict.fromkeys(
    [*range(9), *range(11, 32), *range(127, 160), *range(0xD800, 0xE000)], "�"
) | dict.fromkeys([11, 12, 13], "\n")
_CLEAR_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_CONTROLS)


def say(message: str) -> None:
    line = printable(message).replace("\n", " ")
    print(_CLEAR_LINE * sys.stderr.isatty() + line, file=sys.stderr, flush=True)


def lines_of(warning: Warning | str, opening: str) -> list[str]:
    places = getattr(warning, "places", ()) if LIST_PLACES.get() else ()
    return [f"{opening}{warning}", *(f"  {place}" for place in places)]


def _warn(warning: Warning | str) -> None:
    for line in lines_of(warning, "warning: "):
        say(line)


def _fail(cause: str, error: Exception) -> None:
    say(". ".join([f"error: {cause}", *getattr(error, "__notes__", ())]))


@contextmanager
def plain_errors() -> Iterator[None]:
    """Make each warning and error one line, and exit with 1 on an error."""
    # Unwinding on a polite kill removes the unfinished output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with warnings.catch_warnings(action="always", category=MedshotWarning):
        warnings.showwarning = lambda message, *_, **__: _warn(message)
        try:
            yield
        except (MedshotError, ModuleNotFoundError) as error:
            _fail(str(error), error)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            _fail(f"{place}{error.strerror or error}", error)
        except Exception as error:
            traceback.print_tb(error.__traceback__)
            say(f"error: unexpected {type(error).__name__} (message hidden: it may quote a note)")
        else:
            return
    sys.exit(1)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class ProgressLine:
    """Counts work. A terminal sees one line change; a log gets a line now and then.

    The rate of the `rated` unit is shown, and the time left if the input is being watched.
    """

    def __init__(self, rated: str = "") -> None:
        self._done: Counter[str] = Counter()
        self._live = sys.stderr.isatty()
        self._started = time.monotonic()
        self._due = self._started + (1 if self._live else 5)
        self._rated = rated
        self._share_read: Callable[[], float | None] = lambda: None
        self._first: tuple[float, float] | None = None  # The time and share when work began.

    def watch(self, share_read: Callable[[], float | None]) -> None:
        self._share_read = share_read

    def __call__(self, unit: str, amount: int) -> None:
        self._done[unit] += amount
        now = time.monotonic()
        if self._first is None and unit == self._rated:
            self._first = now, self._share_read() or 0
        if now >= self._due:
            self._due = now + (0.2 if self._live else 15)
            counts = ", ".join(f"{number:,} {name}" for name, number in self._done.items())
            line = f"{counts} in {_duration(now - self._started)}{self._outlook(now)}"
            sys.stderr.write(_CLEAR_LINE + line if self._live else f"{line}\n")
            sys.stderr.flush()

    def _outlook(self, now: float) -> str:
        if self._first is None or now <= self._first[0]:
            return ""
        seconds, share = now - self._first[0], self._share_read() or 0
        rate = f", {self._done[self._rated] / seconds:,.0f} a second"
        if not self._first[1] < share < 1:
            return rate
        return f"{rate}, about {_duration(seconds * (1 - share) / (share - self._first[1]))} left"

    def counting(self, unit: str, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            yield item
            self(unit, 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        sys.stderr.write(_CLEAR_LINE * self._live)
