"""A screen's picks on a panel of prices: the portfolios, and the evidence about them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from meigara.experiments.backtest import luck
from meigara.experiments.backtest.figures import Caveats, Curve, Evidence, Start, Trading
from meigara.learning.simulation.curves import lead, performance, years_in
from meigara.learning.simulation.engine import (
    Floats,
    Frictions,
    Picks,
    Record,
    Stocks,
    simulate,
    stock_returns,
)
from meigara.learning.simulation.panel import Panel

MOST_STARTS = 60
# A trade smaller than this is the rounding of a holding that was already at its part.
_NO_TRADE = 1e-12


def schedules(days: int, every: int) -> list[range]:
    """The screened days for each possible starting day, or for 60 that are evenly spread."""
    possible = min(every, days - 1)
    starts = np.linspace(0, possible, min(possible, MOST_STARTS), endpoint=False).astype(int)
    return [range(start, days - 1, every) for start in starts]


@dataclass(frozen=True)
class Contest:
    """The picks against all passing stocks, on the days of `schedules`.

    `sectors` numbers each stock's sector at each rebalancing of the first schedule.
    """

    panel: Panel
    picks: Picks
    passing: Picks
    sectors: Stocks
    every: int
    frictions: Frictions

    @cached_property
    def own(self) -> Record:
        return self._simulated(self.picks, self._schedules[0])

    @cached_property
    def whole(self) -> Record:
        return self._simulated(self.passing, self._schedules[0])

    def without_dividends(self) -> Record:
        prices = self.panel.prices
        unpaid = replace(prices, dividends=np.zeros(prices.dividends.shape))
        return replace(self, panel=replace(self.panel, prices=unpaid)).own

    def curve(self, record: Record) -> Curve:
        days = self.panel.days
        traded = sum(each.traded / each.value for each in record.rebalancings[1:] if each.value)
        trading = Trading(
            traded / 2 / years_in(days), record.costs, record.dividends, len(record.delistings)
        )
        return Curve(record.equity, performance(days, record.equity), trading)

    def evidence(self, min_periods: int, tried: int, is_recorded: bool) -> Evidence:
        panel, own, screened = self.panel, self.own, self._schedules[0]
        traded = [day + 1 for day in screened]
        returns = stock_returns(panel.prices, traded, self.frictions.delisting_loss)
        ahead = lead(panel.days, own.equity, self.whole.equity, min_periods)
        random = luck.among_random(
            [self.picks[day] for day in screened],
            [self.passing[day] for day in screened],
            np.where(np.isnan(panel.prices.opens[traded]), 0, returns),
            own.total_return,
        )
        parts = luck.sources(own, self.whole, returns, self.sectors)
        was_held = pl.Series(np.any([each.after > 0 for each in own.rebalancings], axis=0))
        best = (
            panel.companies.select("code", "name", "name_en", lead=parts.stocks)
            .filter(was_held, pl.col("lead") > _NO_TRADE)
            .sort("lead", descending=True, maintain_order=True)
            .head(luck.BEST_STOCKS)
        )
        return Evidence(
            verdict=luck.verdict(ahead, random.beaten, tried),
            tried=tried,
            is_recorded=is_recorded,
            lead=ahead,
            random=random,
            from_sectors=parts.sectors,
            from_within_sectors=parts.within_sectors,
            from_costs_and_cash=parts.costs_and_cash,
            best_stocks=best.to_dicts(),
            from_best_stocks=float(best["lead"].sum()),
            starts=[self._start(days) for days in self._schedules],
        )

    def caveats(self, only_survivors: bool) -> Caveats:
        panel, screened, records = self.panel, self._schedules[0], (self.own, self.whole)
        held = np.any([[each.after > 0 for each in x.rebalancings] for x in records], axis=0)
        jumped = [
            panel.companies["code"][stock]
            for day, stock in panel.jumps
            if day > 1 and held[(day - 2) // self.every, stock]
        ]
        untraded = 0
        for each in self.own.rebalancings:
            wanted = np.union1d(self.picks[each.day - 1], each.before.nonzero()[0])
            untraded += int(np.isnan(panel.prices.opens[each.day, wanted]).sum())
        return Caveats(
            only_survivors=only_survivors,
            has_dividends=any(record.dividends for record in records),
            dividends_estimated=bool((held.any(0) & panel.is_estimated).any()),
            rebalancings_in_cash=sum(not len(self.picks[day]) for day in screened),
            untraded=untraded,
            jumped=sorted(set(jumped)),
        )

    def holdings(self) -> pl.DataFrame:
        """The weights after each rebalancing, the largest first."""
        weights = [each.after / (each.value or 1) for each in self.own.rebalancings]
        rows = self._named(self._cells(weights)).rename({"amount": "weight"})
        return rows.sort("date", -pl.col("weight").round(9), "code")

    def trades(self) -> pl.DataFrame:
        """Every purchase and sale. That of a delisted holding has the side `delisted`."""
        amount = pl.col("amount")
        traded = self._cells([each.after - each.before for each in self.own.rebalancings])
        gone = pl.DataFrame(self.own.delistings, traded.schema, orient="row")
        side = pl.when(amount > 0).then(pl.lit("buy")).otherwise(pl.lit("sell"))
        rows = pl.concat(
            [gone.with_columns(side=pl.lit("delisted")), traded.with_columns(side=side)]
        )
        rows = self._named(rows).with_columns(value=amount.abs()).drop("amount")
        return rows.sort("date", "side", "code", descending=[False, True, False])

    @cached_property
    def _schedules(self) -> list[range]:
        return schedules(len(self.panel.days), self.every)

    def _simulated(self, stocks: Picks, days: range) -> Record:
        return simulate(self.panel.prices, {day: stocks[day] for day in days}, self.frictions)

    def _start(self, days: range) -> Start:
        own, whole = (self._simulated(x, days).total_return for x in (self.picks, self.passing))
        return Start(self.panel.days[days[0]], own, own - whole)

    def _cells(self, by_rebalancing: Sequence[Floats]) -> pl.DataFrame:
        amounts = np.array(by_rebalancing)
        periods, stocks = (np.abs(amounts) > _NO_TRADE).nonzero()
        days = 1 + periods * self.every
        return pl.DataFrame({"day": days, "stock": stocks, "amount": amounts[periods, stocks]})

    def _named(self, rows: pl.DataFrame) -> pl.DataFrame:
        days = pl.Series("date", self.panel.days).gather(rows["day"])
        names = self.panel.companies.select("code", "name", "name_en")[rows["stock"]]
        return pl.DataFrame([days, *names, *rows.drop("day", "stock")])
