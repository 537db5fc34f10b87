"""The commands that make and use an extractor."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import medshot
from medshot.cli import display, options
from medshot.cli.messages import ProgressLine, say
from medshot.cli.options import STANDARD_STREAM, key_values, write_output
from medshot.cli.reading import Reading, other_input, reads, relabeller
from medshot.core.alignment import annotated
from medshot.core.errors import collected_warnings
from medshot.core.files import refuse_to_replace
from medshot.core.model import refuse_other_contents
from medshot.formats.reading import files_of


@reads
def tag(
    reading: Reading,
    source: options.Input = STANDARD_STREAM,
    model: options.ModelFolder = None,
    labels: options.Labels = None,
    output: Annotated[Path | None, options.OUTPUT] = None,
    to: options.OutputFormat = None,
    device: options.Device = "cpu",
) -> None:
    """Find the entities in notes.

    Finds a clinical default set, the types that you name, or a model's labels.
    """
    if output:
        refuse_to_replace([*files_of(source), *(files_of(model) if model else [])], output)
    if source == STANDARD_STREAM and sys.stdin.isatty():
        say("Type or paste a note, then press Ctrl-D on an empty line.")
    notes = medshot.stream(source, **reading, annotations=False)
    extractor = medshot.load(model, labels=labels, device=device)
    relabelled = relabeller(reading)
    if output is None and to is None and sys.stdout.isatty():
        display.show_documents(relabelled(extractor.tag_many(notes)))
        return
    with ProgressLine() as progress:
        write_output(
            relabelled(extractor.tag_many(notes, progress=progress)), output or STANDARD_STREAM, to
        )


@reads
def learn(
    reading: Reading,
    examples: Annotated[Path, Argument(metavar="EXAMPLES", help="Annotated notes, one or more.")],
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The folder to make.")],
    dev: Annotated[
        Path | None,
        Option(metavar="FILE", help="Other annotated notes, to set the threshold or stop early."),
    ] = None,
    seed: options.Seed = 0,
    method: Annotated[str, Option(metavar="NAME", help="One of `medshot methods`.")] = "span",
    encoder: Annotated[
        str | None,
        Option(metavar="NAME", help="A published method's encoder: a folder, or one to download."),
    ] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A published method's setting. May be repeated."),
    ] = None,
    source: Annotated[
        list[Path] | None,
        Option(metavar="CORPUS", help="A corpus to train on first, or a model that already was."),
    ] = None,
    device: options.Device = "cpu",
) -> None:
    """Make a model from annotated notes."""
    refuse_to_replace(
        filter(None, [examples, dev, Path(encoder) if encoder else None, *(source or [])]), output
    )
    refuse_other_contents(output)
    with collected_warnings() as remarks, ProgressLine() as progress:
        model = medshot.learn(
            annotated(medshot.read(examples, **reading), examples),
            method=method,
            dev=dev and annotated(medshot.read(dev, **other_input(reading)), dev),
            seed=seed,
            settings=key_values(changes) | ({"encoder": encoder} if encoder else {}),
            sources=source or [],
            device=device,
            progress=progress,
        )
        model.save(output)
    display.show_learned(model, remarks, shlex.quote(str(output)))
