"""The commands that list and compare methods."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import medshot
from medshot.cli import display, options
from medshot.cli.messages import ProgressLine, say
from medshot.cli.reading import Reading, reads
from medshot.core.errors import MedshotError
from medshot.core.files import refuse_to_replace
from medshot.core.labels import label_list
from medshot.core.methods import METHODS, known_method


def methods(
    name: Annotated[str | None, Argument(metavar="METHOD", help="List its settings.")] = None,
) -> None:
    """List the methods that `learn` offers, with their papers."""
    if name is None:
        rows = ((key, method.summary, method.paper) for key, method in METHODS.items())
        display.show_table(["Method", "What it is", "Paper"], rows)
    elif known_method(name) == "span":
        from medshot.learner import Settings

        display.show_table(["Setting", "Default"], vars(Settings()).items())
    else:
        from medshot.methods import tagger_class

        display.show_table(["Setting", "Default"], tagger_class(name).Settings())


@reads
def compare(
    reading: Reading,
    corpora: Annotated[
        list[str], Argument(metavar="CORPUS...", help="Your own, or the names of public ones.")
    ],
    output: Annotated[
        Path, Option("-o", "--output", metavar="FOLDER", help="For the results and reports.")
    ],
    methods: Annotated[str, Option(metavar="LIST", help="Names, or all.")] = "span",
    budgets: Annotated[
        str, Option(metavar="LIST", help="Shots, percentages and all.")
    ] = "1,5,15,10%,all",
    seeds: Annotated[int, Option(min=1, metavar="N", help="Runs of each cell.")] = 5,
    folds: Annotated[
        int | None, Option(min=2, metavar="K", help="Cross-validate by document instead.")
    ] = None,
    train_words: Annotated[int | None, Option(min=1, metavar="N", help="At most.")] = None,
    dev_words: Annotated[
        int | None, Option(min=1, metavar="N", help="At most; by default as for the test.")
    ] = None,
    test_words: Annotated[int | None, Option(min=1, metavar="N", help="At most.")] = None,
    changes: Annotated[
        list[str] | None, Option("--set", metavar="METHOD.KEY=VALUE", help="May be repeated.")
    ] = None,
    source: Annotated[
        list[Path] | None, Option(metavar="CORPUS", help="For the methods that take a source.")
    ] = None,
    data: Annotated[
        Path, Option(metavar="FOLDER", help="Where the public corpora are kept.")
    ] = Path("corpora"),
    download: Annotated[bool, Option("--download", help="Fetch those that are missing.")] = False,
    device: options.Device = "cpu",
) -> None:
    """Compare methods on corpora, at several numbers of examples.

    If it is stopped, the same command goes on. Runs with other options add to the same folder.
    """
    from medshot.study import catalogue, comparison, comparison_report, results
    from medshot.study.plan import Plan
    from medshot.study.splits import Split, read_split

    settings: dict[str, dict[str, str]] = {}
    for name, value in options.key_values(changes).items():
        method, _, key = name.partition(".")
        settings.setdefault(known_method(method), {})[key] = value
    plan = Plan(
        list(METHODS) if methods == "all" else list(map(known_method, label_list(methods))),
        label_list(budgets.lower()),
        *(seeds, folds, train_words, dev_words, test_words),
        settings=settings,
        sources=[medshot.read(path) for path in source or []],
        device=device,
    )
    for name in (results.FILE, comparison_report.MARKDOWN, comparison_report.PAGE):
        refuse_to_replace([*map(Path, corpora), *(source or [])], output / name)
    splits: dict[str, Split] = {}
    for given in corpora:
        if Path(given).exists():
            name, split = Path(given).resolve().name, read_split(Path(given), **reading)
        elif (name := given.lower()) in catalogue.CATALOGUE:
            split = catalogue.public_corpus(name, data, catalogue.GITHUB if download else None)
            say(f"{name}: {catalogue.CATALOGUE[name]['credit']}")
        else:
            raise MedshotError(
                f"{given}: no such file, nor one of {', '.join(catalogue.CATALOGUE)}"
            )
        if splits.setdefault(name, split) is not split:
            raise MedshotError(f"two corpora are called {name}; rename one")

    with ProgressLine() as progress:
        for run in comparison.compare(splits, plan, output, progress):
            say(f"{run.corpus}, {run.method}, {run.budget}, seed {run.seed}: F1 {100 * run.f1:.1f}")
    report = comparison_report.Report(results.Results.load(output))
    report.write(output)
    scores = report.f1_table()
    display.show_table(scores.headings, scores.rows)
    print(f"The full report is {output / comparison_report.PAGE}")
