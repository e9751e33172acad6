"""From a market's bars and statements to the arrays that the engine takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl
from numpy.typing import NDArray

from meigara.learning.simulation.engine import Floats, Prices, Stocks
from meigara.market.history import MarketHistory
from meigara.screening.bars import adjusted_bars
from meigara.screening.splits import on_original_basis, with_bases

# A source that lists only the ex-dates has covered the year before the first that it lists.
_YEAR = timedelta(days=365)


@dataclass(frozen=True)
class Panel:
    """`Prices` with the names of its rows and columns.

    Attributes
    ----------
    companies
        `code, name, name_en, since`, a row for each column. A reused code has one for each company.
    is_estimated
        Whether a company's dividends are spread from its statements.
    jumps
        `day, stock` where a stock's closes were accepted at a level that had been suspect.
    """

    days: Sequence[date]
    companies: pl.DataFrame
    prices: Prices
    is_estimated: NDArray[np.bool_]
    jumps: Sequence[tuple[int, int]]

    def placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add the `day` and `stock` of each `date, code`."""
        companies = self.companies.with_row_index("stock")
        present = companies.unique("code", keep="last", maintain_order=True)
        code = pl.col("code").cast(pl.Enum(present["code"])).to_physical()
        stock = pl.lit(present["stock"]).gather(code)
        former = companies.with_columns(until=pl.col("since").shift(-1).over("code"))
        for each in former.drop_nulls("until").reverse().iter_rows(named=True):
            is_former = (pl.col("code") == each["code"]) & (pl.col("date") < each["until"])
            stock = pl.when(is_former).then(each["stock"]).otherwise(stock)
        day = pl.lit(pl.Series(self.days)).search_sorted(pl.col("date"))
        return rows.with_columns(day=day, stock=stock)

    def by_day(self, placed: pl.DataFrame, days: Sequence[int]) -> dict[int, Stocks]:
        """The stocks of each of `days`, among placed rows that are by date."""
        numbers, stocks = placed["day"].to_numpy(), placed["stock"].to_numpy().astype(np.intp)
        starts, ends = (numbers.searchsorted(days, side) for side in ("left", "right"))
        return {day: stocks[a:b] for day, a, b in zip(days, starts, ends, strict=True)}


def panel_of(history: MarketHistory, days: Sequence[date], companies: pl.DataFrame) -> Panel:
    """The panel of `companies`, each of another code, from a history that begins before `days`."""
    places = _Places(pl.Series(days), companies["code"])
    opens, closes = np.full((2, len(days), companies.height), np.nan)
    jumps: list[tuple[int, int]] = []
    if history.prices.height:
        limits, close = history.market.settings.suspect, pl.col("adj_close")
        bars = adjusted_bars(history).select(
            "code", "date", close, "adj_open", "stretch", "stretch_days"
        )
        is_believable = (close / pl.col("adj_open")).is_between(limits.low, limits.high)
        has_traded = pl.col("stretch_days").is_not_null()
        bars = bars.select(
            "code",
            "date",
            open=pl.when(is_believable).then("adj_open"),
            close=pl.when(has_traded).then(close.forward_fill()),
            is_jump=(pl.col("stretch_days") == 1)
            & (has_traded & (pl.col("code") == pl.col("code").shift(-1))).shift(),
        ).filter(pl.col("date") >= days[0])
        at = places.of(bars)
        opens[at], closes[at] = bars["open"].to_numpy(), bars["close"].to_numpy()
        for day, stock in np.transpose(places.of(bars.filter("is_jump"))).tolist():
            jumps.append((day, stock))
    # The bars of a code's former company end before the panel does.
    last = int(places.days.search_sorted(history.last, "right")) - 1
    closes[last + 1 :] = closes[last]

    dividends = _estimated_dividends(history, places)
    is_estimated = dividends.any(0)
    paid = history.prices.select("code", "date", "dividend")
    paid = paid.filter(pl.col("dividend") > 0, pl.col("date").is_between(days[0], days[-1]))
    paid = with_bases(paid, history.splits)
    np.add.at(dividends, places.of(paid), (paid["dividend"] * paid["price_basis"]).to_numpy())

    gone = history.listings.select("code", date="delisted_on").filter(
        pl.col("code").is_in(places.codes.implode()), pl.col("date").is_between(days[1], days[-1])
    )
    if last + 1 < len(days):
        gone = pl.concat([gone, companies.select("code", date=pl.lit(days[last + 1]))])
    on, stocks = places.of(gone)
    opens[on, stocks] = np.nan
    delistings = {int(day): np.unique(stocks[on == day]) for day in np.unique(on)}
    prices = Prices(opens, np.nan_to_num(closes, copy=False), dividends, delistings)
    return Panel(days, companies, prices, np.asarray(is_estimated), jumps)


def side_by_side(panels: Sequence[Panel]) -> Panel:
    """One panel with the companies of several."""
    delistings: dict[int, Stocks] = {}
    jumps, offset = [], 0
    for panel in panels:
        for day, stocks in panel.prices.delistings.items():
            delistings[day] = np.append(delistings.get(day, stocks[:0]), stocks + offset)
        jumps += [(day, stock + offset) for day, stock in panel.jumps]
        offset += panel.companies.height
    opens, closes, dividends = (
        np.hstack([getattr(panel.prices, name) for panel in panels])
        for name in ("opens", "closes", "dividends")
    )
    return Panel(
        panels[0].days,
        pl.concat(panel.companies for panel in panels),
        Prices(opens, closes, dividends, delistings),
        np.concatenate([panel.is_estimated for panel in panels]),
        jumps,
    )


@dataclass(frozen=True)
class _Places:
    days: pl.Series
    codes: pl.Series

    def stocks(self, rows: pl.DataFrame) -> Stocks:
        return rows["code"].cast(pl.Enum(self.codes)).to_physical().to_numpy().astype(np.intp)

    def of(self, rows: pl.DataFrame) -> tuple[Stocks, Stocks]:
        """A closed day has the place of the next trading day."""
        return self.days.search_sorted(rows["date"]).to_numpy().astype(np.intp), self.stocks(rows)


def _estimated_dividends(history: MarketHistory, places: _Places) -> Floats:
    """Each year's dividend, spread evenly over its trading days, until a source gives ex-dates.

    A year that is not reported has the last one that is.
    """
    spread = np.zeros((len(places.days), len(places.codes)))
    statements, calendar = history.statements, history.market.calendar
    if not (statements["dividend_per_share"].count() or statements["dividend_total"].count()):
        return spread
    years = (
        on_original_basis(statements, history.splits)
        .filter(pl.col("original_dividend") >= 0, pl.col("period_end") <= history.last)
        .unique(["code", "period_end"], keep="last")
        .sort("code", "period_end")
    )
    if years.is_empty():
        return spread
    dividend, day = pl.col("dividend"), pl.col("date")
    given = (
        history.prices.select("code", day, dividend)
        .drop_nulls()
        .group_by("code")
        .agg(given_from=pl.when(dividend.first() > 0).then(day.min() - _YEAR).otherwise(day.min()))
    )
    years = with_bases(years.with_columns(date="period_end"), history.splits)
    years = years.join(given, "code", how="left", maintain_order="left")
    open_days = pl.Series(calendar.days(min(years["period_start"]), history.last))
    length = open_days.search_sorted(years["period_end"], "right") - open_days.search_sorted(
        years["period_start"]
    )
    # A spin-off changes the basis of prices, and not that of shares.
    daily = years["original_dividend"] * years["price_basis"] / years["share_basis"] / length
    starts = places.days.search_sorted(years["period_start"])
    ends = places.days.search_sorted(years["given_from"].fill_null(date.max))
    for stock, start, end, amount in zip(places.stocks(years), starts, ends, daily, strict=True):
        spread[start:end, stock] = amount
    return spread
