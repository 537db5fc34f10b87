"""The tables and charts of a comparison, as Markdown and as one HTML page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean, median, pstdev

from plotly.graph_objects import Scatter

from medshot.core.files import staged
from medshot.core.methods import METHODS
from medshot.study.pages import Chart, Table, chart, colour, page
from medshot.study.plan import budget_order, is_few_shot
from medshot.study.results import Results, Run

MARKDOWN, PAGE = "report.md", "report.html"
_TITLE = "Methods compared"
_SUMMARY = "Exact-span F1 on test documents, in per cent, with the standard deviation between runs."


class Report:
    def __init__(self, results: Results) -> None:
        self._corpora = results.corpora
        self._runs: dict[tuple[str, str, str], list[Run]] = defaultdict(list)
        for run in results.runs.values():
            self._runs[run.corpus, run.method, run.budget].append(run)
        self._budgets = sorted({budget for *_, budget in self._runs}, key=budget_order)
        self._methods = [name for name in METHODS if any(key[1] == name for key in self._runs)]

    def write(self, folder: Path) -> None:
        corpora, scores, *by_label = tables = [
            self._corpus_table(),
            self.f1_table(),
            *self._label_tables(),
        ]
        charts = [*map(self._curves, self._corpora), *map(self._speeds, self._budgets)]
        texts = {
            MARKDOWN: "\n".join([f"# {_TITLE}\n\n{_SUMMARY}\n", *map(Table.markdown, tables)]),
            PAGE: page(_TITLE, _SUMMARY, [corpora, scores, charts, *by_label]),
        }
        for name, text in texts.items():
            with staged(folder / name) as draft:
                draft.write_text(text, "utf-8")

    def f1_table(self) -> Table:
        rows = [
            (method, _budget_name(budget), *cells)
            for method in self._methods
            for budget in self._budgets
            if any(
                cells := [_spread(self._f1s(corpus, method, budget)) for corpus in self._corpora]
            )
        ]
        return Table("F1", ["Method", "Examples", *self._corpora], rows)

    def _corpus_table(self) -> Table:
        headings = ["Corpus", "Training words", "Mentions", "Test words", "Mentions", "Labels"]
        rows = [
            (
                name + (f" (the first of {facts['folds']} folds)" if facts["folds"] else ""),
                *(f"{facts[key]:,}" for key in ("train_words", "train_mentions", "test_words")),
                f"{sum(facts['test_mentions'].values()):,}",
                len(facts["test_mentions"]),
            )
            for name, facts in self._corpora.items()
        ]
        return Table("Corpora", headings, rows)

    def _label_tables(self) -> Iterator[Table]:
        for corpus in self._corpora:
            groups = {
                (method, _budget_name(budget)): runs
                for method in self._methods
                for budget in self._budgets
                if (runs := self._runs.get((corpus, method, budget)))
            }
            labels = sorted(
                {n for runs in groups.values() for run in runs for n in run.f1_by_label}
            )
            rows = [
                (*names, *(_spread(r.f1_by_label.get(label) for r in runs) for label in labels))
                for names, runs in groups.items()
            ]
            yield Table(f"F1 for each label of {corpus}", ["Method", "Examples", *labels], rows)

    def _curves(self, corpus: str) -> Chart:
        lines = []
        for method in self._methods:
            scores = {b: f1s for b in self._budgets if (f1s := self._f1s(corpus, method, b))}
            lines.append(
                Scatter(
                    x=list(map(_budget_name, scores)),
                    y=[100 * fmean(f1s) for f1s in scores.values()],
                    error_y={
                        "array": [100 * pstdev(f1s) for f1s in scores.values()],
                        "thickness": 1,
                    },
                    name=method,
                    marker_color=_colour_of(method),
                )
            )
        order = {"type": "category", "categoryarray": list(map(_budget_name, self._budgets))}
        return chart(
            f"Learning curves on {corpus}", lines, y="F1", xaxis=order, yaxis_range=[-3, 100]
        )

    def _speeds(self, budget: str) -> Chart:
        """Each point is a mean over the corpora that every method shown has been run on."""
        methods = [m for m in self._methods if any(self._f1s(c, m, budget) for c in self._corpora)]
        shared = [c for c in self._corpora if all(self._f1s(c, m, budget) for m in methods)]
        points = [
            Scatter(
                x=[
                    median(
                        run.words_a_second for c in shared for run in self._runs[c, method, budget]
                    )
                ],
                y=[100 * fmean(fmean(self._f1s(corpus, method, budget)) for corpus in shared)],
                name=method,
                mode="markers",
                marker={"size": 11, "color": _colour_of(method)},
            )
            for method in (methods if shared else [])
        ]
        title, axes = f"F1 against speed, {_budget_name(budget)}", ("Words a second", "Mean F1")
        return chart(title, points, *axes, xaxis_type="log", yaxis_range=[-3, 100], showlegend=True)

    def _f1s(self, corpus: str, method: str, budget: str) -> list[float]:
        return [run.f1 for run in self._runs.get((corpus, method, budget), [])]


def _colour_of(method: str) -> str:
    return colour(list(METHODS).index(method))


def _budget_name(budget: str) -> str:
    return f"{budget}-shot" if is_few_shot(budget) else budget


def _spread(scores: Iterable[float | None]) -> str:
    percents = [100 * score for score in scores if score is not None]
    if len(percents) < 2:
        return "".join(f"{percent:.1f}" for percent in percents)
    return f"{fmean(percents):.1f} ± {pstdev(percents):.1f}"
