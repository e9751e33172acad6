"""Flows, such as sales and profit, over a quarter or twelve months.

A reported period ties two dates together: it says how much flowed between them. The flow over
any other span is a walk from its end to its start, adding each period that is crossed backwards
and subtracting each that is crossed forwards. Four single quarters are one such walk, and
`this year to date + last year - last year to the same date` is another. The same rule serves
half years, 52-week years and a change of fiscal year, and finds nothing where a piece is missing.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from meigara.market.fiscal import PERIOD_END_SLACK
from meigara.market.tables import FLOW_ITEMS
from meigara.screening.statements import PERIOD_DAYS

Integers = NDArray[np.int64]

# Three single quarters, last year, and its first three quarters.
_LONGEST_WALK = 7
_DATES = 1 << 24
_MOST_RECASTS = 1 << 8


def dated_key(owner: pl.Expr, day: pl.Expr) -> pl.Expr:
    """An integer and a date as one sortable integer, which is much the faster to look up."""
    return owner.cast(pl.Int64) * _DATES + day.cast(pl.Int64) + _DATES // 2


class Flows:
    """Reported periods as steps between dates, for any number of series.

    `periods` has `series, period_start, period_end, amount`, a series being an integer for one
    company's item. No period may be given twice. It is fastest by series and period.
    """

    def __init__(self, periods: pl.DataFrame) -> None:
        series = pl.col("series")
        known = periods.filter(pl.col("amount").is_not_null(), PERIOD_DAYS > 0).select(
            start=dated_key(series, pl.col("period_start")),
            stop=dated_key(series, _after("period_end")),
            amount="amount",
        )
        start, stop, amount = (column.to_numpy() for column in known)
        at = np.concatenate([stop, start])
        order = at.argsort(kind="stable")  # so that of two walks alike, the same one always wins
        at = at[order]
        # The steps from `_places[n]` are those from `_firsts[n]` up to `_firsts[n + 1]`.
        firsts = np.flatnonzero(np.diff(at, prepend=-1))
        self._places = np.append(at[firsts], np.iinfo(np.int64).max)
        self._firsts = np.append(firsts, [len(at), len(at)])
        self._to = np.concatenate([start, stop])[order]
        self._flow = np.concatenate([amount, -amount])[order]

    def over(self, asked: pl.DataFrame, span: tuple[int, int]) -> pl.DataFrame:
        """`period_start, amount` of the `span` days to each `series, period_end` of `asked`.

        The shortest walk counts, and of several the one to the latest start.
        """
        key = dated_key(pl.col("series"), _after("period_end")).fill_null(-1)
        origins, answer = np.unique(asked.select(key).to_series().to_numpy(), return_inverse=True)
        lengths, totals = np.zeros(len(origins), np.int64), np.full(len(origins), np.nan)
        walk, at, amount = np.arange(len(origins)), origins, np.zeros(len(origins))
        # Each round extends every unfinished walk by each step that it can take.
        for _ in range(_LONGEST_WALK):
            came_by, step = self._steps_from(at)
            walk, at, amount = walk[came_by], self._to[step], amount[came_by] + self._flow[step]
            covered = origins[walk] - at
            visits = walk * _DATES + covered

            arrived = np.flatnonzero((covered >= span[0]) & (covered <= span[1]))
            arrived = _first_of_each(_first_of_each(arrived, visits), walk)
            lengths[walk[arrived]], totals[walk[arrived]] = covered[arrived], amount[arrived]

            going = _first_of_each(np.flatnonzero(lengths[walk] == 0), visits)
            walk, at, amount = walk[going], at[going], amount[going]
            if not len(walk):
                break
        found = pl.DataFrame({"days": lengths[answer], "amount": totals[answer]}, nan_to_null=True)
        start = _after("period_end") - pl.col("days")
        return asked.hstack(found).select(
            period_start=pl.when(pl.col("days") > 0).then(start).cast(pl.Date), amount="amount"
        )

    def _steps_from(self, places: Integers) -> tuple[Integers, Integers]:
        """Each step that leaves one of `places`: the number of that place, and the step's own."""
        found = self._places.searchsorted(places)
        first = self._firsts[found]
        counts = np.where(self._places[found] == places, self._firsts[found + 1] - first, 0)
        came_by = np.repeat(np.arange(len(places)), counts)
        return came_by, np.arange(len(came_by)) + (first - counts.cumsum() + counts)[came_by]


def _first_of_each(rows: Integers, keys: Integers) -> Integers:
    """The first of `rows` for each key that they have, in the order of the keys."""
    return rows[np.unique(keys[rows], return_index=True)[1]]


def _after(day: str) -> pl.Expr:
    return pl.col(day).cast(pl.Int64) + 1


def flows_to_every_end(
    periods: pl.DataFrame, span: tuple[int, int], items: Sequence[str] = FLOW_ITEMS
) -> pl.DataFrame:
    """Each of `items` over the `span` days to every end among `corrected` periods.

    Only periods of one basis are added up: the latest on which the end was given.
    """
    stock, numbered = pl.col("code").rle_id().cast(pl.Int64), {}
    for number, item in enumerate(items):
        basis = pl.col(f"{item}_basis").fill_null(0) if f"{item}_basis" in periods else 0
        numbered[f"{item}_series"] = (number << 32) + stock * _MOST_RECASTS + basis
    periods = periods.with_columns(**numbered)
    ends = periods.group_by("code", "period_end", maintain_order=True).agg(pl.max(*numbered))
    known = pl.concat(
        periods.select("period_start", "period_end", series=f"{item}_series", amount=item)
        for item in items
    )
    asked = pl.concat(ends.select("period_end", series=name) for name in numbered)
    found = Flows(known).over(asked, span)
    flows = [found.slice(number * ends.height, ends.height) for number in range(len(items))]
    return ends.select(
        "code",
        pl.coalesce(flow["period_start"] for flow in flows),
        "period_end",
        *(flow["amount"].alias(item) for item, flow in zip(items, flows, strict=True)),
    )


def with_year_before(flows: pl.DataFrame, items: Sequence[str]) -> pl.DataFrame:
    """`flows_to_every_end`, by period, with `<item>_before`: that of the period a year earlier."""
    flows, end = flows.sort("period_end"), pl.col("period_end")
    return flows.join_asof(
        flows.select("code", end.dt.offset_by("1y"), pl.col(items).name.suffix("_before")),
        on="period_end",
        by="code",
        strategy="nearest",
        tolerance=PERIOD_END_SLACK,
        check_sortedness=False,
    )
