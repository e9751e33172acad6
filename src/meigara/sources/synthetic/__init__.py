"""An invented market, for the demo, tests and benchmarks. The same arguments give the same one."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from meigara.market.exchange import Market
from meigara.market.tables import INDEXES, LISTINGS, PRICES, STATEMENTS, SourceTable
from meigara.sources.synthetic.accounts import draw_books
from meigara.sources.synthetic.companies import draw_companies
from meigara.sources.synthetic.disclosures import disclose
from meigara.sources.synthetic.indexes import yen_rate
from meigara.sources.synthetic.names import MOST_STOCKS
from meigara.sources.synthetic.trading import trade

_STOCKS_PER_SECTOR = 12


@dataclass(frozen=True)
class SyntheticMarket:
    """The tables of the import format, and the trading days that the prices cover."""

    listings: pl.DataFrame
    prices: pl.DataFrame
    statements: pl.DataFrame
    indexes: pl.DataFrame
    days: list[date]

    def tables(self) -> dict[SourceTable, pl.DataFrame]:
        tables = (LISTINGS, PRICES, STATEMENTS, INDEXES)
        return {table: getattr(self, table.name) for table in tables}


def synthetic_market(
    market: Market,
    *,
    stocks: int,
    days: int,
    last: date,
    seed: int = 0,
    sectors: int | None = None,
    value_signal: float = 0.0,
) -> SyntheticMarket:
    """Invent `stocks` companies and their `days` trading days up to `last`.

    Statements begin over three years before the first bar. From 20 stocks on, there is always a
    loss maker, an illiquid stock, a halt, a new listing and a delisting, and from 70 days a split.
    One stock in fifty has a one-off gain. Dividends come on top of the price's moves: it does not
    fall on an ex-date.

    Parameters
    ----------
    sectors
        How many there are, 33 at most in Tokyo and 11 in the US. By default, one per 12 stocks.
    value_signal
        The extra log return a year for each standard deviation of cheapness, which is judged
        daily from the disclosed equity and profit. With 0.5, `value_score` has a 20-day IC near
        0.2. With 0, the price's log returns are symmetric noise that nothing known predicts.
    """
    if not 1 <= stocks <= MOST_STOCKS or days < 1:
        raise ValueError(f"a synthetic market has 1 to {MOST_STOCKS} stocks and at least a day")
    random = np.random.default_rng([seed, *market.id.encode()])
    calendar = market.calendar
    final = calendar.shift(last, 0)
    span = calendar.days(calendar.shift(final, 1 - days), final)
    sectors = sectors or max(1, stocks // _STOCKS_PER_SECTOR)
    companies = draw_companies(random, market.id, stocks, sectors, span)
    books = draw_books(random, market, companies, span)
    prices, index = trade(random, market, companies, books, span, value_signal)
    statements = disclose(random, market, companies, books, final)
    return SyntheticMarket(
        LISTINGS.conform(companies.listings),
        PRICES.conform(prices),
        STATEMENTS.conform(statements),
        INDEXES.in_order(pl.concat([index, yen_rate(seed, span, last)])),
        span,
    )
