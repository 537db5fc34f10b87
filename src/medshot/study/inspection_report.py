"""The page that `medshot inspect` writes."""

from html import escape

from plotly.graph_objects import Bar, Box, Histogram, Pie

from medshot.core.wording import counted, some_of
from medshot.study.inspection import QUIRKS, Inspection
from medshot.study.pages import Table, chart, colour, page

_MOST_POINTS = 5000  # With more, a box plot draws only its outliers.


def summary_of(inspection: Inspection) -> str:
    return (
        f"{counted(inspection.documents, 'document')}, "
        f"{counted(len(inspection.mentions), 'mention')} and "
        f"{counted(len(inspection.labels), 'label')}. Documents without mentions: "
        f"{inspection.without_mentions:,}. Unannotated: {inspection.unannotated:,}."
    )


def audit_of(inspection: Inspection) -> Table:
    rows = [
        (
            QUIRKS[quirk],
            f"{len(found):,}",
            some_of([f"{name} at {span.start}" for name, span in found]),
        )
        for quirk, found in inspection.quirks.items()
    ]
    return Table("Audit", ["Quirk", "Count", "Where"], rows)


def inspection_page(inspection: Inspection, name: str) -> str:
    labels, counts = list(map(escape, inspection.labels)), list(inspection.labels.values())
    colours = [colour(number) for number in range(len(labels))]
    starts, ends = (
        [getattr(m.span, edge) for m in inspection.mentions] for edge in ("start", "end")
    )
    points = "all" if len(starts) <= _MOST_POINTS else "outliers"
    boxes = [
        Box(y=edges, name=edge, boxpoints=points, marker={"size": 3, "color": colour(number)})
        for number, (edge, edges) in enumerate([("Start", starts), ("End", ends)])
    ]
    bars = Bar(x=labels, y=counts, text=counts, marker_color=colours)
    histogram = Histogram(x=starts, nbinsx=30, marker_color=colour(0))
    charts = [
        chart("Mentions of each label", [bars], y="Mentions", xaxis_type="category"),
        chart(
            "Share of each label",
            [Pie(labels=labels, values=counts, hole=0.3, marker_colors=colours)],
        ),
        chart(
            "Where mentions start",
            [histogram],
            "Characters into the document",
            "Mentions",
            bargap=0.05,
        ),
        chart("Starts and ends", boxes, y="Characters into the document", showlegend=False),
    ]
    rows = [
        (name, span.text, span.start, span.end, span.label) for name, span in inspection.mentions
    ]
    entities = Table("Entities", ["Document", "Text", "Start", "End", "Label"], rows)
    return page(name, summary_of(inspection), [charts, audit_of(inspection), entities])
