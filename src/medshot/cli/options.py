"""Options that several commands share, and what is done with them."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import medshot
from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.formats.table import WRITERS, writer_for
from medshot.formats.writing import write_to

STANDARD_STREAM = Path("-")

Input = Annotated[
    Path, Argument(metavar="INPUT", help="A file, a folder, or - for standard input.")
]
Corpus = Annotated[Path, Argument(metavar="CORPUS", help="Annotated notes.")]
OUTPUT = Option(
    "-o",
    "--output",
    metavar="OUT",
    help="A file such as .jsonl, .csv, .parquet or .html; a folder for brat; or -.",
)
OutputFormat = Annotated[
    str | None, Option(metavar="NAME", help=f"The output's format: {', '.join(WRITERS)}.")
]
ModelFolder = Annotated[
    Path | None, Option("-m", "--model", metavar="MODEL", help="A folder made by `medshot learn`.")
]
Labels = Annotated[
    str | None,
    Option(
        metavar="LIST",
        help='Types to find by name, as in "drug,adverse event". With -m, some of its labels.',
    ),
]
Report = Annotated[
    Path | None, Option("-o", "--output", metavar="PAGE", help="An HTML report to write.")
]
NewModel = Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The folder to make.")]
Descriptions = Annotated[
    list[str] | None,
    Option(metavar="LABEL=TEXT", help="Say in a line what a label means. May be repeated."),
]
Threshold = Annotated[
    float | None,
    Option(metavar="SCORE", help="The lowest score to report: lower finds more, higher errs less."),
]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Use at most this many cores.")]
SkipBad = Annotated[
    bool, Option("--skip-bad", help="Set broken records aside in OUT.skipped, and go on.")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same result.")]
Device = Annotated[str, Option(metavar="NAME", help="For what uses PyTorch: cpu, cuda or mps.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def key_values(pairs: Iterable[str] | None, usage: str = "--set takes KEY=VALUE") -> dict[str, str]:
    parts = [pair.partition("=") for pair in pairs or ()]
    if faulty := [key for key, sign, _ in parts if not sign]:
        raise MedshotError(f"{usage}, not {faulty[0]}")
    return {key.strip(): value.strip() for key, _, value in parts}


def descriptions(given: list[str] | None) -> dict[str, str]:
    return key_values(given, "--describe takes LABEL=TEXT")


def write_output(documents: Iterable[Document], output: Path, format: str | None) -> None:
    if output == STANDARD_STREAM:
        write_to(sys.stdout.buffer, documents, writer_for(output, format or "jsonl"), "stdout")
        sys.stdout.flush()
    else:
        medshot.write(documents, output, format=format)
