"""The options with which every command reads its files."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option

from medshot.cli.options import key_values
from medshot.core.labels import label_list
from medshot.core.relabelling import Relabeller
from medshot.formats.offsets import UNITS
from medshot.formats.table import READERS

Reading = dict[str, Any]  # Keywords for `medshot.read`.


def _named(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


def _reading(
    format: Annotated[str | None, _named("NAME", f"The input's: {', '.join(READERS)}.")] = None,
    encoding: Annotated[str | None, _named("NAME", "The input's, if it is not UTF-8.")] = None,
    text_column: Annotated[str | None, _named("NAME", "The column or field with notes.")] = None,
    id_column: Annotated[str | None, _named("NAME", "The column or field with ids.")] = None,
    offsets: Annotated[str | None, _named("UNIT", f"{', '.join(UNITS)} or nearest.")] = None,
    annotator: Annotated[str | None, _named("NAME", "Whose annotations to read, or each.")] = None,
    tag_names: Annotated[str, _named("LIST", "For numbered tags, as O,B-Drug,I-Drug.")] = "",
    rename: Annotated[
        list[str] | None, _named("OLD=NEW", "Rename labels. May be repeated.")
    ] = None,
    keep: Annotated[list[str] | None, _named("LIST", "Keep only these labels.")] = None,
) -> Reading:
    pairs = [pair for given in rename or () for pair in given.split(",") if pair.strip()]
    return {
        "format": format,
        "encoding": encoding,
        "text_column": text_column,
        "id_column": id_column,
        "offsets": offsets,
        "annotator": annotator,
        "tag_names": [name.strip() for name in tag_names.split(",")] if tag_names else [],
        "rename": key_values(pairs, "--rename takes OLD=NEW"),
        "keep": label_list(",".join(keep)) if keep else [],
    }


def reads(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options, which reach it as its first argument."""
    shared = signature(_reading).parameters
    _, *own = signature(command).parameters.values()

    @wraps(command)
    def run(**given: Any) -> None:
        command(_reading(**{name: given.pop(name) for name in shared}), **given)

    parameters = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in (*own, *shared.values())]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def other_input(reading: Reading) -> Reading:
    """For a command's further files, which may be in other formats."""
    return reading | {"format": None}


def relabeller(reading: Reading) -> Relabeller:
    """For spans that come from a model."""
    return Relabeller(reading["rename"], reading["keep"])
