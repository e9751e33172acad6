"""From rows with outcomes to the scorecard's figures."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import accumulate, groupby

import polars as pl

from meigara.learning import rankings
from meigara.learning.ic import daily_ic
from meigara.learning.periods import Estimate, Sampling, by_day, gap, mean
from meigara.learning.scorecard.figures import (
    Contest,
    Fee,
    SeriesIC,
    SeriesKind,
    Stretch,
    TopStocks,
)
from meigara.settings.learning import LearningSettings


@dataclass(frozen=True)
class Measures:
    """The measures of one horizon. Their rows have `date, code, excess_return` and the scores."""

    sampling: Sampling
    settings: LearningSettings

    def daily_ic(self, rows: pl.DataFrame, series: Sequence[str]) -> pl.DataFrame:
        return daily_ic(rows, series, self.settings.min_stocks)

    def ic_table(
        self, daily: pl.DataFrame, series: Mapping[str, SeriesKind], offered: int
    ) -> tuple[SeriesIC, ...]:
        """A line for each series in the result of `daily_ic`, which was offered so many rows."""
        lines = []
        for name, kind in series.items():
            own = daily.filter(series=name)
            stocks = own["stocks"].to_list()
            missing_rate = 1 - sum(stocks) / offered if offered else None
            ic = self.sampling.estimate(by_day(own, "ic"))
            lines.append(SeriesIC(name, kind, ic, mean(stocks), missing_rate))
        return tuple(lines)

    def contest(self, rows: pl.DataFrame, scores: Sequence[str]) -> Contest:
        """The same rows ranked by each of `scores`."""
        rows, estimate = self._measurable(rows), self.sampling.estimate
        whole_return, whole_hit_rate = rankings.whole_return(rows)

        def ranking(score: str) -> TopStocks:
            record = rankings.record_of(rows, score, self.settings)
            return TopStocks(
                name=score,
                ic=estimate(record.ic),
                top_return=estimate(record.top_return),
                hit_rate=estimate(record.hit_rate),
                edge=estimate(gap(record.top_return, whole_return)),
                turnover=rankings.turnover(record, self.sampling.periods(list(record.ic))),
                cumulative_ic=dict(zip(record.ic, accumulate(record.ic.values()), strict=True)),
            )

        return Contest(
            tuple(map(ranking, scores)), estimate(whole_return), estimate(whole_hit_rate)
        )

    def groups(
        self, rows: pl.DataFrame, score: str, ends: tuple[float, ...] = rankings.QUINTILE_ENDS
    ) -> tuple[Estimate, ...]:
        """The mean excess return of each quintile of `score`, or of groups with other `ends`."""
        returns = rankings.group_returns(self._measurable(rows), score, ends)
        return tuple(map(self.sampling.estimate, returns))

    def stretches(
        self, rows: pl.DataFrame, score: str, days: Sequence[date], changes: Sequence[date]
    ) -> tuple[Stretch, ...]:
        """The IC of `score` over the scored `days`, which are cut before each of `changes`."""
        ics = by_day(self.daily_ic(rows, [score]), "ic")
        parts = (list(part) for _, part in groupby(days, lambda day: bisect_right(changes, day)))
        return tuple(
            Stretch(
                part[0], part[-1], self.sampling.estimate({d: ics[d] for d in part if d in ics})
            )
            for part in parts
        )

    def gain(self, rows: pl.DataFrame, score: str, rival: str) -> Estimate:
        """One score's IC less its rival's."""
        ics = (by_day(self.daily_ic(rows, [name]), "ic") for name in (score, rival))
        return self.sampling.estimate(gap(*ics))

    def fee(self, shadow: pl.DataFrame, spent_usd: float) -> Fee:
        """The model against both free rankings, on the stocks that all three scored."""
        rows = shadow.drop_nulls("total_baseline")
        return Fee(
            contest=self.contest(rows, ("quant_score", "total_baseline", "total_fixed")),
            gain_over_quant=self.gain(rows, "total_fixed", "quant_score"),
            gain_over_rules=self.gain(rows, "total_fixed", "total_baseline"),
            spent_usd=spent_usd,
        )

    def _measurable(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rankings.measurable(rows, self.settings.min_stocks)
