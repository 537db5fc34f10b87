"""What the commands show a person."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from medshot.cli.messages import printable
from medshot.core.document import Document, name_of
from medshot.core.highlight import Palette, segments
from medshot.core.wording import counted

if TYPE_CHECKING:
    from medshot.evaluation.scores import Evaluation, Score


def console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    columns = (Column(printable(heading), overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    console().print(table)


def show_documents(documents: Iterable[Document]) -> None:
    screen, palette = console(), Palette()
    # Without colour, brackets show where a mention begins and ends.
    bracketed = screen.color_system is None or screen.no_color
    for position, document in enumerate(documents):
        note = Text()
        for text, inside, opening, closing in segments(document):
            background = f"#111111 on {palette[inside.label]}" if inside else ""
            note.append("[" * len(opening) * bracketed + printable(text), background)
            for label in (printable(span.label) for span in closing):
                note.append(
                    f"]({label})" if bracketed else f" {label} ", f"bold italic {background}"
                )
        note.rstrip()
        screen.print(printable(name_of(document, position)), style="dim")
        screen.print(note, end="\n\n", soft_wrap=True)


def show_evaluation(evaluation: "Evaluation") -> None:
    screen = console()
    rows = [*evaluation.labels.items(), ("All (micro)", evaluation.micro)]
    for title, overlap in [("Exact match", False), ("Overlap", True)]:
        headings = ["Gold", "Found", "Precision", "Recall", "F1", "95% interval"]
        columns = [Column(heading, justify="right", no_wrap=True) for heading in headings]
        table = Table(Column(title, overflow="fold"), *columns, box=box.SIMPLE_HEAD, pad_edge=False)
        for label, scores in rows:
            style = "bold" if scores is evaluation.micro else ""
            table.add_row(
                printable(label), *_cells(scores.overlap if overlap else scores), style=style
            )
        screen.print(table)
    notes = counted(evaluation.documents, "note")
    screen.print(f"Scored on {notes}. Intervals are for F1, by resampling the notes.")


def _cells(score: "Score") -> list[str]:
    rates = [f"{100 * rate:.1f}" for rate in (score.precision, score.recall, score.f1)]
    interval = " to ".join(f"{100 * bound:.1f}" for bound in score.interval or ())
    return [f"{score.gold:,}", f"{score.predicted:,}", *rates, interval or "-"]
