"""The command that scores an extractor."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import medshot
from medshot.cli import display, options
from medshot.cli.messages import ProgressLine
from medshot.cli.reading import Reading, reads, relabeller
from medshot.core.errors import MedshotError, located
from medshot.core.files import refuse_to_replace
from medshot.formats.reading import files_of


@reads
def evaluate(
    reading: Reading,
    gold: Annotated[Path, Argument(metavar="GOLD", help="Annotated notes to score against.")],
    model: options.ModelFolder = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="The same notes, already tagged.")
    ] = None,
    labels: options.Labels = None,
    describe: options.Descriptions = None,
    threshold: options.Threshold = None,
    output: options.Report = None,
    as_json: options.AsJson = False,
    device: options.Device = "cpu",
) -> None:
    """Score a model, or predictions, against annotated notes.

    Gives precision, recall and F1, by exact match and by overlap. The report shows every error.
    """
    from medshot.evaluation.pairing import pair_up
    from medshot.evaluation.scores import score_pairs

    if (predictions is None) == (model is None and labels is None):
        raise MedshotError("give either a model (-m, --labels or both) or --predictions")
    if predictions and (describe or threshold is not None):
        raise MedshotError("--describe and --threshold are for a model, not for --predictions")
    for path in filter(None, [gold, predictions, model] if output else []):
        refuse_to_replace(files_of(path), output or path)
    notes = medshot.read(gold, **reading)
    with ProgressLine() as progress:
        if predictions:
            found = medshot.stream(predictions, predictions=True)
        else:
            extractor = medshot.load(
                model,
                labels=labels,
                descriptions=options.descriptions(describe),
                threshold=threshold,
                device=device,
            )
            found = extractor.tag_many(notes, progress=progress)
        predicted = list(relabeller(reading)(found))
    with located(str(gold)):
        pairs = pair_up(notes, predicted)
    evaluation = score_pairs(pairs)
    if output:
        from medshot.study import error_report, pages

        pages.save_page(error_report.error_page(pairs, evaluation, gold.resolve().name), output)
    if as_json:
        print(json.dumps(evaluation.to_dict(), indent=2))
    else:
        display.show_evaluation(evaluation)
