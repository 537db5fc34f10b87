"""The commands that work on a corpus."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

import medshot
from medshot.cli import display, options
from medshot.cli.messages import ProgressLine
from medshot.cli.options import write_output
from medshot.core.errors import located
from medshot.core.files import refuse_to_replace, staged
from medshot.formats.reading import files_of


def convert(
    source: options.Input,
    output: Annotated[Path, options.OUTPUT],
    format: options.InputFormat = None,
    to: options.OutputFormat = None,
) -> None:
    """Write notes and their annotations in another format."""
    refuse_to_replace(files_of(source), output)
    with ProgressLine() as progress:
        write_output(progress.counting("notes", medshot.stream(source, format=format)), output, to)


def sample(
    corpus: options.Corpus,
    output: Annotated[Path, options.OUTPUT],
    shots: Annotated[int | None, Option(metavar="K", help="Mentions of each label.")] = None,
    fraction: Annotated[float | None, Option(metavar="SHARE", help="Or a share, as 0.1.")] = None,
    seed: options.Seed = 0,
    prune: Annotated[bool, Option(help="Drop sentences that K shots do not need.")] = True,
    format: options.InputFormat = None,
    to: options.OutputFormat = None,
) -> None:
    """Draw a few example sentences from a corpus."""
    refuse_to_replace(files_of(corpus), output)
    documents = medshot.read(corpus, format=format)
    with located(str(corpus)):
        drawn = medshot.sample(documents, shots=shots, fraction=fraction, seed=seed, prune=prune)
    write_output(drawn, output, to)


def inspect(
    corpus: options.Corpus,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="PAGE", help="An HTML report to write.")
    ] = None,
    as_json: options.AsJson = False,
    format: options.InputFormat = None,
) -> None:
    """Count a corpus's mentions, and audit its annotations."""
    from medshot.study import inspection, inspection_report

    if output:
        refuse_to_replace(files_of(corpus), output)
    found = inspection.inspect(medshot.read(corpus, format=format))
    if output:
        with staged(output) as draft:
            page = inspection_report.inspection_page(found, corpus.resolve().name)
            draft.write_text(page, "utf-8", "replace")
    if as_json:
        print(json.dumps(found.to_dict(), indent=2))
    else:
        display.console().print(inspection_report.summary_of(found))
        display.show_table(["Label", "Mentions"], found.labels.items())
        audit = inspection_report.audit_of(found)
        display.show_table(audit.headings[:2], (row[:2] for row in audit.rows))
