"""The commands that make a model."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import medshot
from medshot.cli import options, summaries
from medshot.cli.messages import ProgressLine
from medshot.cli.options import key_values
from medshot.cli.reading import Reading, other_input, reads
from medshot.core.alignment import annotated
from medshot.core.errors import collected_warnings
from medshot.core.files import refuse_to_replace
from medshot.core.labels import folded
from medshot.core.model import refuse_other_contents
from medshot.formats.term_lists import read_terms


@reads
def learn(
    reading: Reading,
    examples: Annotated[Path, Argument(metavar="EXAMPLES", help="Annotated notes, one or more.")],
    output: options.NewModel,
    dev: Annotated[
        Path | None,
        Option(metavar="FILE", help="Other annotated notes, to set the threshold or stop early."),
    ] = None,
    unlabelled: Annotated[
        Path | None, Option(metavar="TEXTS", help="Unannotated notes like those to be tagged.")
    ] = None,
    terms: Annotated[
        list[str] | None,
        Option(metavar="[LABEL=]FILE", help="Terms with labels, or one label's. May be repeated."),
    ] = None,
    describe: options.Descriptions = None,
    threshold: options.Threshold = None,
    seed: options.Seed = 0,
    method: Annotated[str, Option(metavar="NAME", help="One of `medshot methods`.")] = "span",
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="Another encoder: a folder, or one to download.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="One of the method's settings. May be repeated."),
    ] = None,
    source: Annotated[
        list[Path] | None,
        Option(metavar="CORPUS", help="A corpus to train on first, or a model that already was."),
    ] = None,
    device: options.Device = "cpu",
) -> None:
    """Make a model from annotated notes."""
    inputs = [examples, dev, unlabelled, Path(encoder) if encoder else None, *(source or [])]
    refuse_to_replace(filter(None, inputs), output)
    refuse_other_contents(output)
    others = other_input(reading)
    with collected_warnings() as remarks, ProgressLine() as progress:
        documents = annotated(medshot.read(examples, **reading), examples)
        labels = {span.label for document in documents for span in document.spans or ()}
        model = medshot.learn(
            documents,
            method=method,
            dev=dev and annotated(medshot.read(dev, **others), dev),
            unlabelled=unlabelled and medshot.stream(unlabelled, **others, annotations=False),
            terms=_terms(terms or [], labels, reading["encoding"]),
            descriptions=options.descriptions(describe),
            seed=seed,
            settings=key_values(changes) | ({"encoder": encoder} if encoder else {}),
            sources=source or [],
            device=device,
            progress=progress,
        )
        model = model if threshold is None else model.with_threshold(threshold)
        model.save(output)
    summaries.show_learned(model, remarks, shlex.quote(str(output)))


def _terms(given: list[str], labels: set[str], encoding: str | None) -> dict[str, list[str]]:
    spellings = {folded(label): label for label in labels}
    terms: dict[str, list[str]] = {}
    for item in given:
        label, _, path = ("", "", item) if Path(item).exists() else item.rpartition("=")
        for name, own in read_terms(Path(path), label.strip(), labels, encoding).items():
            terms.setdefault(spellings.setdefault(folded(name), name), []).extend(own)
    return terms


@reads
def distil(
    reading: Reading,
    texts: Annotated[Path, Argument(metavar="TEXTS", help="Notes like those to be tagged.")],
    output: options.NewModel,
    model: options.ModelFolder = None,
    labels: options.Labels = None,
    epochs: Annotated[
        int | None, Option(min=1, metavar="N", help="By default, by the size.")
    ] = None,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
) -> None:
    """Train a much faster model to imitate another on your own notes."""
    refuse_to_replace(filter(None, [texts, model]), output)
    refuse_other_contents(output)
    notes = medshot.stream(texts, **reading, annotations=False)
    with ProgressLine() as progress:
        teacher = medshot.load(model, labels=labels, device=device)
        result = medshot.distil(notes, teacher, epochs=epochs, seed=seed, progress=progress)
    result.student.save(output)
    summaries.show_distilled(result, shlex.quote(str(output)))
