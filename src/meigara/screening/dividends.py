"""The dividends of the last twelve months, from their ex-dates."""

import numpy as np
import polars as pl

from meigara.market.history import MarketHistory
from meigara.screening.definitions import exact_total
from meigara.screening.flows import dated_key
from meigara.screening.splits import with_bases

# No market closes for longer, so bars that begin later than this do not cover the twelve months.
_LONGEST_BREAK = 12


def dividends_paid(rows: pl.DataFrame, history: MarketHistory) -> pl.Series:
    """For each `code, date`, the cash per original share that went ex in the year up to it.

    It is null unless the stock's bars cover that year and give a dividend, be it 0. A source that
    writes 0 on days with none must have done so from the year's start.
    """
    prices, dividend = history.prices, pl.col("dividend")
    if not prices["dividend"].count():
        return pl.repeat(None, rows.height, dtype=pl.Float64, eager=True)
    day, stock = pl.col("date"), prices["code"].rle_id()
    bars = prices.select("code", day, dividend, key=dated_key(pl.lit(stock), day))
    codes = pl.Enum(prices["code"].filter(stock.diff().fill_null(1) > 0))
    asked = rows.select(day, stock=pl.col("code").cast(codes, strict=False).to_physical())
    start, end = (
        asked.select(dated_key(pl.col("stock"), each).fill_null(-1)).to_series().to_numpy()
        for each in (day.dt.offset_by("-1y"), day)
    )

    def in_the_year(some: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        keys = some["key"].to_numpy()
        return keys.searchsorted(start, "right"), keys.searchsorted(end, "right")

    def begin_with_it(some: pl.DataFrame) -> np.ndarray:
        keys = np.append(some["key"].to_numpy(), np.iinfo(np.int64).max // 2)
        covers: np.ndarray = keys[keys.searchsorted(start, "right")] - start <= _LONGEST_BREAK
        return covers

    paid, zeros = (
        with_bases(bars.filter(dividend > 0), history.splits),
        bars["key", "dividend"].filter(dividend == 0),
    )
    since, until = in_the_year(paid)
    is_sparse = np.equal(*in_the_year(zeros))
    is_known = np.where(is_sparse, begin_with_it(bars) & (until > since), begin_with_it(zeros))
    total = exact_total(paid["dividend"] * paid["share_basis"], pl.Series(since), pl.Series(until))
    return pl.select(pl.when(pl.Series(is_known)).then(total)).to_series()
