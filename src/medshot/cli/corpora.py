"""The commands that work on a corpus."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

import medshot
from medshot.cli import display, options
from medshot.cli.messages import ProgressLine
from medshot.cli.options import write_output
from medshot.cli.reading import Reading, reads, setting_aside
from medshot.core.errors import located
from medshot.core.files import refuse_to_replace
from medshot.formats.reading import files_of


@reads
def convert(
    reading: Reading,
    source: options.Input,
    output: Annotated[Path, options.OUTPUT],
    to: options.OutputFormat = None,
    skip_bad: options.SkipBad = False,
) -> None:
    """Write notes and their annotations in another format."""
    refuse_to_replace(files_of(source), output)
    with ProgressLine(rated="notes") as progress, setting_aside(skip_bad, output) as on_bad:
        notes = medshot.stream(source, **reading, on_bad=on_bad, watch=progress.watch)
        write_output(progress.counting("notes", notes), output, to)


@reads
def sample(
    reading: Reading,
    corpus: options.Corpus,
    output: Annotated[Path, options.OUTPUT],
    shots: Annotated[int | None, Option(metavar="K", help="Mentions of each label.")] = None,
    fraction: Annotated[float | None, Option(metavar="SHARE", help="Or a share, as 0.1.")] = None,
    seed: options.Seed = 0,
    prune: Annotated[bool, Option(help="Drop sentences that K shots do not need.")] = True,
    to: options.OutputFormat = None,
) -> None:
    """Draw a few example sentences from a corpus."""
    refuse_to_replace(files_of(corpus), output)
    documents = medshot.read(corpus, **reading)
    with located(str(corpus)):
        drawn = medshot.sample(documents, shots=shots, fraction=fraction, seed=seed, prune=prune)
    write_output(drawn, output, to)


@reads
def inspect(
    reading: Reading,
    corpus: options.Corpus,
    output: options.Report = None,
    as_json: options.AsJson = False,
) -> None:
    """Count a corpus's mentions, and audit its annotations."""
    from medshot.study import inspection, inspection_report, pages

    if output:
        refuse_to_replace(files_of(corpus), output)
    found = inspection.inspect(medshot.read(corpus, **reading))
    if output:
        pages.save_page(inspection_report.inspection_page(found, corpus.resolve().name), output)
    if as_json:
        print(json.dumps(found.to_dict(), indent=2))
    else:
        display.console().print(inspection_report.summary_of(found))
        display.show_table(["Label", "Mentions"], found.labels.items())
        audit = inspection_report.audit_of(found)
        display.show_table(audit.headings[:2], (row[:2] for row in audit.rows))
