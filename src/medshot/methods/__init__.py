"""The published methods, a module each. They need PyTorch."""

from importlib import import_module
from typing import Any

import medshot.training  # noqa: F401  Names the extra to install, if it is missing.
from medshot.core.methods import METHODS, known_method


def tagger_class(name: str) -> Any:
    module, _, attribute = METHODS[known_method(name)].location.partition(".")
    return getattr(import_module(f"{__package__}.{module}"), attribute)
