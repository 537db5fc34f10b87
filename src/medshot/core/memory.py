"""A scope in which frozen encoders with the same weights encode any sentence only once."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

MEMORY: ContextVar[dict[Any, Any] | None] = ContextVar("memory", default=None)


@contextmanager
def remembering() -> Iterator[None]:
    outer = MEMORY.get()
    token = MEMORY.set({} if outer is None else outer)
    try:
        yield
    finally:
        MEMORY.reset(token)
