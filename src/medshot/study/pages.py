"""What the reports share: tables, charts and a self-contained page."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs

from medshot.core.files import staged

# Okabe and Ito's colours, which colour-blind readers can tell apart, and five of Paul Tol's.
_COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00",
    "#000000", "#332288", "#999933", "#882255", "#44AA99", "#888888",
)  # fmt: skip


class Table(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""

    def markdown(self) -> str:
        def line(cells: Iterable[Any]) -> str:
            return f"| {' | '.join(map(_markdown_text, cells))} |\n"

        rule = "|---" * len(self.headings) + "|\n"
        body = line(self.headings) + rule + "".join(map(line, self.rows))
        return "\n\n".join(filter(None, [f"## {_markdown_text(self.title)}", self.note, body]))


def _markdown_text(value: Any) -> str:
    text = escape(" ".join(str(value).split()), quote=False)
    return "".join(f"\\{character}" if character in "\\|*`[]" else character for character in text)


class Chart(NamedTuple):
    title: str
    figure: Figure


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def chart(title: str, traces: Sequence[Any], x: str = "", y: str = "", **layout: Any) -> Chart:
    """Plotly reads markup in names, so callers escape any that come from a file."""
    margin = {"l": 55, "r": 10, "t": 10, "b": 45}
    figure = Figure(traces).update_layout(template="simple_white", height=340, margin=margin)
    return Chart(title, figure.update_layout(xaxis_title=x, yaxis_title=y, **layout))


def page(title: str, summary: str, sections: Sequence[Table | list[Chart]]) -> str:
    environment = Environment(loader=PackageLoader(__package__), autoescape=True)
    plotly = any(isinstance(section, list) for section in sections) and get_plotlyjs()
    return environment.get_template("report.html").render(
        title=title, summary=summary, sections=sections, plotly=plotly
    )


def save_page(html: str, path: Path) -> None:
    with staged(path) as draft:
        draft.write_text(html, "utf-8", "replace")
