"""The options with which every command reads its files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Any

from typer import Option

from medshot.cli.options import STANDARD_STREAM, key_values
from medshot.core.errors import MedshotError
from medshot.core.files import staged
from medshot.core.labels import label_list
from medshot.core.relabelling import Relabeller
from medshot.core.remarks import Remarks
from medshot.formats.offsets import UNITS
from medshot.formats.options import BadRecord
from medshot.formats.table import READERS
from medshot.formats.values import to_json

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


@contextmanager
def setting_aside(wanted: bool, output: Path) -> Iterator[Callable[[BadRecord], object] | None]:
    """Give what takes broken records. Their file appears with the output, if there were any."""
    if not wanted:
        yield None
        return
    if output == STANDARD_STREAM:
        raise MedshotError("--skip-bad needs an output file; name it with -o")
    path = output.resolve().with_name(f"{output.resolve().name}.skipped")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryFile("w+", dir=path.parent) as spool, Remarks() as remarks:

        def set_aside(bad: BadRecord) -> None:
            print(to_json(bad._asdict()), file=spool)
            remarks.add("record", f"set aside in {path}", bad.place)

        yield set_aside
        if spool.tell():
            spool.seek(0)
            with staged(path) as draft, draft.open("w") as file:
                file.writelines(spool)
