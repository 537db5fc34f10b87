"""How long work says how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int], None]  # Called with a unit, such as "words", and how many more.


def silent(unit: str, amount: int) -> None:
    """Show no progress."""
