"""Which closes to believe.

A close is judged against the last accepted one, so a verdict can hang on any earlier day. Two
things cut that chain, and let a window of bars give the verdicts that all of history would:

- More than `NEW_LEVEL_DAYS` closes, each in range of the one before. Whatever came earlier, the
  last of them is accepted.
- More than `LONGEST_HALT` days without a close, after which the history starts afresh.
"""

import math
from collections.abc import Iterable, Iterator

import polars as pl

from meigara.settings.markets import SuspectPrices

NEW_LEVEL_DAYS = 20
LONGEST_HALT = 250

_VERDICT = pl.Schema({"is_suspect": pl.Boolean(), "is_fresh": pl.Boolean(), "move": pl.Float64()})
_IS_FIRST = pl.col("stock").diff().ne_missing(0) | (pl.col("day").diff() > LONGEST_HALT + 1)
_MOVE = pl.col("adj_close") / pl.col("adj_close").shift()


def judge(bars: pl.DataFrame, limits: SuspectPrices) -> pl.DataFrame:
    """Each bar's `is_suspect`, `is_fresh` (the history starts here) and, if suspect, its `move`.

    `bars` has the integers `stock` and `day`, by which it is sorted, `adj_close` and
    `is_confirmed`. Only stocks with a jump somewhere are gone through close by close.
    """
    trades = _trades(bars).with_columns(is_fresh=_IS_FIRST)
    jumped = trades.filter(~_is_calm(limits), ~pl.col("is_fresh"))["stock"]
    judged = trades.filter(pl.col("is_fresh") | pl.col("stock").is_in(jumped.implode()))
    closes = judged.select("adj_close", "is_fresh", "is_confirmed").iter_rows()
    verdicts = pl.DataFrame(list(_verdicts(closes, limits)), _VERDICT, orient="row")
    return pl.DataFrame(
        [verdict.clear(bars.height).scatter(judged["row"], verdict) for verdict in verdicts]
    ).with_columns(pl.col(pl.Boolean).fill_null(False))


def settled(bars: pl.DataFrame, limits: SuspectPrices) -> pl.Series:
    """The codes with a calm run so long that nothing before `bars` bears on what follows them."""
    run = (_IS_FIRST | ~_is_calm(limits)).cum_sum()
    return (
        bars["code"].gather(_trades(bars).filter(run == run.shift(NEW_LEVEL_DAYS))["row"]).unique()
    )


def _trades(bars: pl.DataFrame) -> pl.DataFrame:
    return (
        bars.select("stock", "day", "adj_close", "is_confirmed").with_row_index("row").drop_nulls()
    )


def _is_calm(limits: SuspectPrices) -> pl.Expr:
    return _MOVE.is_between(limits.low, limits.high)


def _verdicts(
    closes: Iterable[tuple[float, bool, bool]], limits: SuspectPrices
) -> Iterator[tuple[bool, bool, float | None]]:
    accepted = previous = math.nan
    days_at_level = 0
    for close, is_first, is_confirmed in closes:
        if is_first or is_confirmed or limits.low <= close / accepted <= limits.high:
            days_at_level = 0
        elif limits.low <= close / previous <= limits.high:
            days_at_level += 1
        else:
            days_at_level = 1
        if 0 < days_at_level <= NEW_LEVEL_DAYS:
            yield True, False, close / accepted
        else:
            yield False, is_first or days_at_level > 0, None
            accepted, days_at_level = close, 0
        previous = close
