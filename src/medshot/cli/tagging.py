"""The command that finds entities."""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

import medshot
from medshot.cli import display, options
from medshot.cli.messages import ProgressLine, say
from medshot.cli.options import STANDARD_STREAM, write_output
from medshot.cli.reading import Reading, reads, relabeller, setting_aside
from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.files import refuse_to_replace
from medshot.formats.reading import files_of
from medshot.formats.table import writer_for
from medshot.formats.writing import write_as
from medshot.jobs.journal import Journal, fingerprint
from medshot.jobs.workers import tag_on_cores
from medshot.span.model import BUNDLED


@reads
def tag(
    reading: Reading,
    source: options.Input = STANDARD_STREAM,
    model: options.ModelFolder = None,
    labels: options.Labels = None,
    describe: options.Descriptions = None,
    threshold: options.Threshold = None,
    output: Annotated[Path | None, options.OUTPUT] = None,
    to: options.OutputFormat = None,
    jobs: options.Jobs = None,
    resume: Annotated[bool, Option("--resume", help="Go on with a job that was stopped.")] = False,
    skip_bad: options.SkipBad = False,
    device: options.Device = "cpu",
) -> None:
    """Find the entities in notes.

    Finds a clinical default set, the types that you name, or a model's labels.
    """
    target = output or STANDARD_STREAM
    is_kept = target != STANDARD_STREAM and (
        target.is_file() or target.is_dir() or not target.exists()
    )
    if resume and not is_kept:
        raise MedshotError("--resume needs an output file; name it with -o")
    for path in filter(None, [source, model]):
        refuse_to_replace(files_of(path), target)
    if source == STANDARD_STREAM and sys.stdin.isatty():
        say("Type or paste a note, then press Ctrl-D on an empty line.")
    choice = {
        "labels": labels,
        "descriptions": options.descriptions(describe),
        "threshold": threshold,
    }
    load = partial(medshot.load, model, device=device, **choice)  # type: ignore[arg-type]
    relabelled = relabeller(reading)
    with ProgressLine(rated="words") as progress, setting_aside(skip_bad, target) as on_bad:
        notes = medshot.stream(
            source, **reading, annotations=False, on_bad=on_bad, watch=progress.watch
        )
        extractor = load()

        def tagged(notes: Iterable[Document]) -> Iterator[Document]:
            return tag_on_cores(extractor, load, notes, jobs, progress)

        if output is None and to is None and sys.stdout.isatty():
            display.show_documents(relabelled(extractor.tag_many(notes, jobs=jobs)))
        elif not is_kept:
            write_output(relabelled(tagged(notes)), target, to)
        else:
            journal, writer = Journal(target), writer_for(target, to)
            with journal.opened(fingerprint(model or BUNDLED, choice), resume):
                write_as(relabelled(journal.tagged(notes, tagged)), target, writer, journal.stage)
