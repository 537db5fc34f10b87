"""The commands and their options."""

import json
import shlex
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import medshot
from medshot.cli import demo as walkthrough
from medshot.cli import display
from medshot.cli.messages import ProgressLine, collected_warnings, plain_errors, say
from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.files import refuse_to_replace
from medshot.formats.reading import files_of
from medshot.formats.table import READABLE, WRITABLE, writer_for
from medshot.formats.writing import write_to
from medshot.span.model import refuse_other_contents

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Input = Annotated[
    Path, Argument(metavar="INPUT", help="A file, a folder, or - for standard input.")
]
ModelFolder = Annotated[
    Path | None, Option("-m", "--model", metavar="MODEL", help="A folder made by `medshot learn`.")
]
Labels = Annotated[
    str | None,
    Option(help='Types to find by name, as in "drug,adverse event". With -m, some of its labels.'),
]
InputFormat = Annotated[
    str | None, Option(help=f"The input's format, if not recognised: {', '.join(READABLE)}.")
]
OutputFormat = Annotated[
    str | None,
    Option(help=f"The output's format, if its name does not say: {', '.join(WRITABLE)}."),
]
_OUTPUT_HELP = "A .jsonl, .json, .conll, .pubtator or .html file, a folder for brat, or -."


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"medshot {version('medshot')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Find entities in medical text, from a few examples or none. Nothing leaves this machine."""


@app.command()
def tag(
    source: Input = Path("-"),
    model: ModelFolder = None,
    labels: Labels = None,
    output: Annotated[Path | None, Option("-o", "--output", help=_OUTPUT_HELP)] = None,
    format: InputFormat = None,
    to: OutputFormat = None,
) -> None:
    """Find the entities in notes: a clinical default set, types that you name, or a model's."""
    if output:
        refuse_to_replace([*files_of(source), *(files_of(model) if model else [])], output)
    if str(source) == "-" and sys.stdin.isatty():
        say("Type or paste a note, then press Ctrl-D on an empty line.")
    notes = medshot.stream(source, format=format, annotations=False)
    extractor = medshot.load(model, labels=labels)
    if output is None and to is None and sys.stdout.isatty():
        display.show_documents(extractor.tag_many(notes))
        return
    with ProgressLine() as progress:
        _write(extractor.tag_many(notes, progress=progress), output or Path("-"), to)


@app.command()
def learn(
    examples: Annotated[Path, Argument(metavar="EXAMPLES", help="Annotated notes, one or more.")],
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The folder to make.")],
    dev: Annotated[
        Path | None, Option(metavar="FILE", help="Other annotated notes, to set the threshold on.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Decides which negative spans are sampled.")] = 0,
    format: InputFormat = None,
) -> None:
    """Make a model from annotated notes."""
    refuse_to_replace(filter(None, [examples, dev]), output)
    refuse_other_contents(output)
    with collected_warnings() as remarks, ProgressLine() as progress:
        notes = medshot.read(examples, format=format) if format else examples
        model = medshot.learn(notes, dev=dev, seed=seed, progress=progress)
        model.save(output)
    display.show_learned(model, remarks, shlex.quote(str(output)))


@app.command()
def evaluate(
    gold: Annotated[Path, Argument(metavar="GOLD", help="Annotated notes to score against.")],
    model: ModelFolder = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="The same notes, already tagged.")
    ] = None,
    labels: Labels = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with rates from 0 to 1.")] = False,
    format: InputFormat = None,
) -> None:
    """Score a model or predictions: precision, recall and F1, by exact match and by overlap."""
    if (predictions is None) == (model is None and labels is None):
        raise MedshotError("give either a model (-m, --labels or both) or --predictions")
    with ProgressLine() as progress:
        notes = medshot.read(gold, format=format) if format else gold
        scored = predictions or medshot.load(model, labels=labels)
        evaluation = medshot.evaluate(notes, scored, progress=progress)
    if as_json:
        print(json.dumps(evaluation.to_dict(), indent=2))
    else:
        display.show_evaluation(evaluation)


@app.command()
def convert(
    source: Input,
    output: Annotated[Path, Option("-o", "--output", help=_OUTPUT_HELP)],
    format: InputFormat = None,
    to: OutputFormat = None,
) -> None:
    """Write notes and their annotations in another format."""
    refuse_to_replace(files_of(source), output)
    with ProgressLine() as progress:
        _write(progress.counting("notes", medshot.stream(source, format=format)), output, to)


@app.command()
def demo() -> None:
    """Learn from a few invented notes, and tag some others."""
    walkthrough.run()


def _write(documents: Iterable[Document], output: Path, format: str | None) -> None:
    if str(output) == "-":
        write_to(sys.stdout.buffer, documents, writer_for(output, format or "jsonl"), "stdout")
        sys.stdout.flush()
    else:
        medshot.write(documents, output, format=format)


def main() -> None:
    with plain_errors():
        app(prog_name="medshot")
