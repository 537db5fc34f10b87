"""Named entity recognition for medical text, from a few examples, on your own machine."""

from medshot.api import distil, evaluate, learn, load
from medshot.core.document import Document, Span
from medshot.core.errors import MedshotError, MedshotWarning
from medshot.core.model import Model
from medshot.evaluation.sampling import sample
from medshot.formats.reading import read, stream
from medshot.formats.writing import write

__all__ = [
    "Document",
    "MedshotError",
    "MedshotWarning",
    "Model",
    "Span",
    "distil",
    "evaluate",
    "learn",
    "load",
    "read",
    "sample",
    "stream",
    "write",
]
