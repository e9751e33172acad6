"""The tables and charts behind the scorecard's answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from meigara.learning.breaks import Break
from meigara.learning.periods import Daily, Estimate
from meigara.learning.scorecard.figures import (
    Contest,
    Scorecard,
    SeriesIC,
    SeriesKind,
    Stretch,
)
from meigara.learning.scorecard.text import TONES, Unit, figure, interval
from meigara.render.page import Block, Cell, Chart, Column, Mark, Row, Series, Table, Text
from meigara.render.wording import Wording
from meigara.screening import shown
from meigara.signals import signal_named

NAME_COLUMN = Column("name", "")
# An estimate is given in figures alone, or also drawn, or also marked with its verdict.
_Shown = Literal["plain", "drawn", "judged"]


@dataclass(frozen=True)
class Evidence:
    """A scorecard's tables and charts, in one language."""

    card: Scorecard
    words: Wording

    def ics(self, series: Sequence[SeriesIC]) -> Table:
        rows = [
            Row(
                [*self._cells(self.name(x.name), x.ic, "ic"), x.stocks, x.missing_rate],
                group=self._say(f"kind.{x.kind}"),
            )
            for x in sorted(series, key=lambda each: get_args(SeriesKind).index(each.kind))
            if x.kind != "metric" or x.ic.days  # most metrics are shown but never scored
        ]
        columns = self._columns(stocks="count", missing="percent")
        return Table(columns, rows, self._say("table.ic"), self._say("note.ic"))

    def contest(self, contest: Contest, names: str = "series") -> Table:
        rows = []
        for each in contest.rankings:
            turnover = self._say("top.turnover", h=self.card.horizon)
            lines = (
                self._cells(self._say("top.return"), each.top_return, "return", "plain"),
                self._cells(self._say("top.edge"), each.edge, "return"),
                self._cells(self._say("top.hit_rate"), each.hit_rate, "share", "plain"),
                [turnover, figure(each.turnover, "share"), "", ""],
            )
            rows += [Row(cells, group=self.name(each.name, names)) for cells in lines]
        note = self._say(
            "note.top",
            excess=figure(contest.whole_return.mean, "return"),
            hit_rate=figure(contest.whole_hit_rate.mean, "share"),
        )
        return Table(self._columns(), rows, self._say("table.top", n=self.card.top_n), note)

    def groups(self, kind: str, groups: Sequence[Estimate], contest: Contest) -> Table:
        named = {self._say(f"group.{kind}", n=n): each for n, each in enumerate(groups, 1)}
        named[self._say("group.all")] = contest.whole_return
        return self.estimates(kind, named, "return")

    def estimates(self, kind: str, named: dict[str, Estimate], unit: Unit) -> Table:
        # A mean excess return is above 0 without any skill, so it is never marked as a finding.
        form: _Shown = "judged" if unit == "ic" else "drawn"
        rows = [self._cells(label, each, unit, form) for label, each in named.items()]
        return Table(self._columns(), rows, self._say(f"table.{kind}"))

    def stretches(self, stretches: Sequence[Stretch]) -> Block:
        named = {self._say("range", low=x.first_day, high=x.last_day): x.ic for x in stretches}
        table = replace(self.estimates("stretches", named, "ic"), note=self._say("scoring.note"))
        return table if len(stretches) > 1 else None

    def weights(self, paths: Mapping[str, Daily]) -> Table:
        """The path in five steps, the latest update among them."""
        days = list(next(iter(paths.values())))
        steps = sorted({days[(len(days) - 1) * step // 4] for step in range(5)}) if days else []
        rows: list[list[Cell]] = [[day, *(path[day] for path in paths.values())] for day in steps]
        columns = [NAME_COLUMN, *(Column(name, name, "percent") for name in paths)]
        return Table(columns, rows, self._say("chart.weights"))

    def cumulative(self, contest: Contest, breaks: Sequence[Break], names: str = "series") -> Chart:
        lines = {self.name(each.name, names): each.cumulative_ic for each in contest.rankings}
        return self.chart("cumulative", lines, breaks, "figure")

    def chart(
        self, key: str, lines: Mapping[str, Daily], breaks: Sequence[Break], form: str
    ) -> Chart:
        series = [Series(label, list(line.items())) for label, line in lines.items()]
        drawn = sorted({day for line in lines.values() for day in line})
        days = sorted({each.day for each in (*breaks, *self.card.market_breaks)})
        marks = [
            Mark(day, self._say("chart.break"))
            for day in days
            if drawn and drawn[0] <= day <= drawn[-1]
        ]
        return Chart(self._say(f"chart.{key}"), series, form, marks)

    def _cells(
        self, label: str, estimate: Estimate, unit: Unit, form: _Shown = "judged"
    ) -> list[Cell]:
        mean = Text(figure(estimate.mean, unit))
        if form != "plain":
            mean.value, low, high = estimate.mean, estimate.low, estimate.high
            mean.interval = None if low is None or high is None else (low, high)
        if form == "judged":
            mean.tone = TONES.get(estimate.verdict, "")
        return [label, mean, interval(estimate, unit, self.words), estimate.periods]

    def _columns(self, **more: str) -> list[Column]:
        formats = {"interval": "figure", "periods": "count"} | more
        others = (Column(key, self._say(f"head.{key}"), form) for key, form in formats.items())
        return [NAME_COLUMN, Column("mean", self._say("head.mean"), "figure", bar=0), *others]

    def name(self, series: str, names: str = "series") -> str:
        """A series' translation. A new metric that has none keeps its column's name."""
        signal, _, column = series.rpartition(".")
        if signal:
            return signal_named(signal).wording[self.words.language][column]
        if (key := f"scorecard.{names}.{series}") in self.words:
            return self.words(key)
        return shown.label(series.removesuffix("_score"), self.words)

    def _say(self, key: str, /, **figures: object) -> str:
        return self.words(f"scorecard.{key}", **figures)
