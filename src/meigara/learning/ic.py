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
    x, y = _centred_ranks(scores), _centred_ranks(returns)
    spread = np.sqrt((x @ x) * (y @ y))
    return float(x @ y / spread) if spread else 0.0


def daily_ic(rows: pl.DataFrame, series: Iterable[str], min_stocks: int) -> pl.DataFrame:
    """`date, series, ic, stocks` from rows with `date`, `excess_return` and each series' column.

    A stock counts for a series when it has both a value and a return. A day with fewer than
    `min_stocks` of them has no row.
    """
    names = list(series)
    matured = rows.select("date", "excess_return", *names).drop_nulls("excess_return")
    found = []
    for (day,), of_day in sorted(matured.partition_by("date", as_dict=True).items()):
        returns = of_day["excess_return"].to_numpy()
        for name in names:
            scores = of_day[name].cast(pl.Float64).to_numpy()
            known = ~np.isnan(scores)
            if (stocks := int(known.sum())) >= min_stocks:
                found.append((day, name, spearman(scores[known], returns[known]), stocks))
    schema = {"date": pl.Date, "series": pl.String, "ic": pl.Float64, "stocks": pl.Int64}
    return pl.DataFrame(found, schema, orient="row")


def _centred_ranks(values: Values) -> Values:
    _, group, ties = np.unique(values, return_inverse=True, return_counts=True)
    centred: Values = ties.cumsum() - (ties + len(values)) / 2
    return centred[group]
