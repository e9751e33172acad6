"""The forecast that stands after each of a company's disclosures.

1. New results start afresh: a line that they leave blank is unknown from then on.
2. A revision, or a correction of the latest period, changes only the lines that it fills. A
   correction that repeats a line of the document that it corrects does not undo a revision.
3. A correction of an earlier period changes nothing.
4. Of the years that are forecast, the nearest one not yet reported counts.
5. A filing has no forecast to give, so its figures blank none. Those of a full year close it.

Disclosures of one day complete each other, so their order never blanks a line.
"""

from collections.abc import Sequence

import polars as pl

from meigara.market.filed_figures import IS_FILED
from meigara.market.fiscal import PERIOD_END_SLACK
from meigara.market.tables import FORECAST_ITEMS
from meigara.screening.statements import IS_FULL_YEAR, REPORTS_ACTUALS


def standing_forecasts(
    statements: pl.DataFrame, items: Sequence[str] = FORECAST_ITEMS
) -> pl.DataFrame:
    """`code, disclosed_on, latest_end, forecast_year_end` and `items`, as each day left them.

    There is a row for each company and day of disclosure, which rests on nothing later.
    `latest_end` ends the latest period reported by then. `statements` are sorted by code, then in
    the order in which they apply. Amounts per share stay on the basis on which they are given.
    """
    stock, end, latest = pl.col("stock"), pl.col("end"), pl.col("latest_end")
    named, year_end = pl.col("named"), pl.col("forecast_year_end")
    ends_day = _changes(stock, pl.col("disclosed_on")).shift(-1, fill_value=True)
    days_last = pl.when(ends_day).then(pl.row_index()).backward_fill()
    is_open = (year_end > latest + PERIOD_END_SLACK).fill_null(True)
    given = [item for item in items if statements[item].count()]
    rows = (
        statements.lazy()
        .select(
            "code",
            "disclosed_on",
            year_end,
            *items,
            end=pl.when(REPORTS_ACTUALS, ~IS_FILED | IS_FULL_YEAR).then("period_end"),
        )
        .with_columns(stock=pl.col("code").rle_id())
        .with_columns(latest_end=end.cum_max().forward_fill().over(stock).gather(days_last))
        .with_columns(
            results=_changes(stock, latest).cum_sum(),
            named=pl.when(is_open, (end == latest).fill_null(True)).then(year_end),
        )
        .with_columns(forecast_year_end=_earliest_so_far(named, pl.col("results")))
        .with_columns(
            pl.when(named == year_end).then(pl.col(items)),
            run=_changes(pl.col("results"), year_end).cum_sum(),
        )
    )

    def standing(item: str) -> pl.Expr:
        line, run = pl.col(item), pl.col("run")
        with_results = _last(pl.when(end.is_not_null()).then(line), run, before=1)
        is_repeated = end.is_not_null() & line.eq_missing(with_results)
        return _last(pl.when(~is_repeated).then(line), run).alias(item)

    return (
        rows.with_columns(map(standing, given))
        .filter(ends_day)
        .select("code", "disclosed_on", latest, year_end, *items)
        .collect(engine="in-memory")
    )


def first_forecast(item: str) -> pl.Expr:
    """Among `standing_forecasts`, the figure with which a line's unbroken run for a year began."""
    begins = _changes(pl.col("code"), pl.col("forecast_year_end"), pl.col(item).is_null())
    return pl.col(item).gather(pl.when(begins).then(pl.row_index()).forward_fill())


def _changes(*keys: pl.Expr) -> pl.Expr:
    return pl.any_horizontal(key.ne_missing(key.shift()) for key in keys)


# These two do what `over` would, which is slow among as many groups as there are disclosures.
def _last(value: pl.Expr, group: pl.Expr, before: int = 0) -> pl.Expr:
    """The group's last known value, up to so many rows `before` each."""
    row = pl.when(value.is_not_null()).then(pl.row_index()).forward_fill().shift(before)
    return pl.when(group.gather(row) == group).then(value.gather(row))


def _earliest_so_far(day: pl.Expr, group: pl.Expr) -> pl.Expr:
    """The group's earliest date up to each row. Groups are numbered in ascending order."""
    offset = group.cast(pl.Int64) * (1 << 32)
    earliest = (day.cast(pl.Int64) - offset).cum_min() + offset
    return _last(earliest, group).cast(pl.Date)
