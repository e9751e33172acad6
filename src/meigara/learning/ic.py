"""The information coefficient: how well a score ordered the excess returns that followed."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

Values = NDArray[np.float64]


def spearman(scores: Values, returns: Values) -> float:
    """Spearman's correlation, with average ranks for ties, and 0 where it is undefined.

    Centred ranks are multiples of a half, so every sum is exact and no order of rows can change
    the result.
    """
    return _correlation(_centred_ranks(scores), _centred_ranks(returns))


def spearman_of_each(series: Iterable[Values], returns: Values) -> list[float]:
    """`spearman` of several scores with the same returns."""
    ranks = _centred_ranks(returns)
    return [_correlation(_centred_ranks(scores), ranks) for scores in series]


def daily_ic(rows: pl.DataFrame, series: Iterable[str], min_stocks: int) -> pl.DataFrame:
    """`date, series, ic, stocks` from rows with `date`, `excess_return` and each series' column.

    A stock counts for a series when it has both a value and a return. A day with fewer than
    `min_stocks` of them has no row.
    """
    names, found = list(series), []
    rows = rows.select("date", pl.col("excess_return", *names).cast(pl.Float64))
    rows = rows if rows["date"].is_sorted() else rows.sort("date")
    returns, *columns = (column.to_numpy() for column in rows.drop("date"))
    start = 0
    for count, day in rows["date"].rle().struct.unnest().iter_rows():
        of_day, start = slice(start, start + count), start + count
        matured = ~np.isnan(returns[of_day])
        # Most series have a value for every stock, and can share one ranking of the returns.
        ranks = _centred_ranks(returns[of_day][matured])
        for name, column in zip(names, columns, strict=True):
            scores = column[of_day][matured]
            known = ~np.isnan(scores)
            if (stocks := int(known.sum())) >= min_stocks:
                among_known = ranks if stocks == len(ranks) else _centred_ranks(ranks[known])
                ic = _correlation(_centred_ranks(scores[known]), among_known)
                found.append((day, name, ic, stocks))
    schema = {"date": pl.Date, "series": pl.String, "ic": pl.Float64, "stocks": pl.Int64}
    return pl.DataFrame(found, schema, orient="row")


def _correlation(x: Values, y: Values) -> float:
    spread = np.sqrt((x @ x) * (y @ y))
    return float(x @ y / spread) if spread else 0.0


def _centred_ranks(values: Values) -> Values:
    order, count = values.argsort(), len(values)
    in_order, ranks = values[order], np.empty(count)
    ends = np.flatnonzero(in_order[1:] != in_order[:-1]) + 1
    if len(ends) == count - 1:
        ranks[order] = np.arange(count) - (count - 1) / 2
    else:
        bounds = np.concatenate([[0], ends, [count]])
        ranks[order] = np.repeat((bounds[:-1] + bounds[1:] - count) / 2, np.diff(bounds))
    return ranks
