"""The optional parts, and what each needs installed."""

from importlib.util import find_spec

_EXTRAS = {
    "train": ("faker", "onnxscript", "pydantic", "torch", "transformers"),
    "spacy": ("spacy",),
    "spark": ("pyspark", "pandas"),
}


def has_extra(extra: str) -> bool:
    return all(map(find_spec, _EXTRAS[extra]))


def require_extra(extra: str) -> None:
    if not has_extra(extra):
        raise ModuleNotFoundError(
            f"this needs Medshot's `{extra}` extra: run `pip install '.[{extra}]'` in its checkout"
        )
