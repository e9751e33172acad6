"""What a price file's bars are: finished or not, daily or not, as traded or adjusted."""

from calendar import FRIDAY, MONDAY, SATURDAY, SUNDAY
from collections import Counter
from collections.abc import Iterator
from datetime import date

import polars as pl

from meigara.errors import InputError
from meigara.market.tables import PRICES, SourceTable
from meigara.sources.files import adjustments
from meigara.sources.files.conventions import LONG_WEEKEND
from meigara.sources.files.findings import FilesRead, Options
from meigara.sources.files.sheets import Sheet

# Columns that give away a site's file even where it has a code column.
SITE_COLUMNS = ("adj_close", "split_adjusted_close", "stock_splits")
_STOOQ_HEADER = "<PER>"
_FEWEST_GAPS = 4


def finished(
    bars: pl.DataFrame, options: Options, findings: FilesRead, table: SourceTable = PRICES
) -> pl.DataFrame:
    """The bars of sessions that have ended. A download during one ends in a passing price."""
    is_unfinished = pl.col("date") > options.last_close
    return findings.without(table, bars, "unfinished", is_unfinished)


def take_bars(
    sheet: Sheet, bars: pl.DataFrame, is_one_stock: bool, options: Options, findings: FilesRead
) -> None:
    """Take a sheet's bars as traded where that can be done, and else with `adjusted_on`.

    Unless the user says otherwise, a file is adjusted when it has a site's own columns, or when
    it is of one stock and has no `split_ratio`. A file with `adjusted_on` speaks for itself.
    """
    if "adjustment_factor" in bars and "split_ratio" not in bars:
        bars = bars.with_columns(split_ratio=(1 / pl.col("adjustment_factor")).round_sig_figs(6))
    is_from_site = any(name in bars for name in SITE_COLUMNS) or _STOOQ_HEADER in sheet.headers
    is_from_site |= is_one_stock and "split_ratio" not in bars
    days = bars["date"].unique().sort()
    if is_from_site:
        _check_daily(sheet, days)
    _check_weekdays(sheet, days)
    is_adjusted = is_from_site if options.is_adjusted is None else options.is_adjusted
    if not is_adjusted or "adjusted_on" in bars:
        if "stock_splits" in bars:
            bars = bars.with_columns(split_ratio=pl.col("stock_splits").replace(0, 1))
        return findings.take(PRICES, finished(bars, options, findings), sheet.label)
    last_day = max(days.filter(days <= options.last_close), default=options.last_close)
    # An unfinished bar is left out last, since its split has been applied to all the others.
    undone = list(_undone(bars, last_day, options.last_close))
    lost = bars.height - sum(rows.height for rows in undone)
    findings.leave_out(PRICES, "no_close_or_repeat", lost)
    for rows in undone:
        findings.take(PRICES, finished(rows, options, findings), sheet.label, is_from_site=True)


def _undone(bars: pl.DataFrame, last_day: date, today: date) -> Iterator[pl.DataFrame]:
    if "split_adjusted_close" in bars:
        yield from map(adjustments.from_yahoo_japan, bars.partition_by("code"))
    elif "adj_close" in bars or "stock_splits" in bars:
        yield from (adjustments.from_yahoo(s, last_day, today) for s in bars.partition_by("code"))
    else:
        yield bars.with_columns(adjusted_on=last_day)


def _check_daily(sheet: Sheet, days: pl.Series) -> None:
    """A weekly or monthly bar is dated by its first day, so its close would be from the future."""
    gaps = days.diff().drop_nulls()
    if len(gaps) >= _FEWEST_GAPS and (gaps > LONG_WEEKEND).sum() > 0.7 * len(gaps):
        raise InputError(f"{sheet.label} has weekly or monthly bars. Download daily ones.")


def _check_weekdays(sheet: Sheet, days: pl.Series) -> None:
    """Tokyo's midnight is the day before in UTC, and a close dated so would be from the future."""
    count = Counter(day.weekday() for day in days)
    for closed, lacking, slip in (
        (SUNDAY, FRIDAY, "Sundays and none on Fridays, so its dates are a day early"),
        (SATURDAY, MONDAY, "Saturdays and none on Mondays, so its dates are a day late"),
    ):
        if count[closed] > 1 and not count[lacking]:
            raise InputError(
                f"{sheet.label} has bars on {slip}. Save it with the dates at the exchange, "
                "or with each time's zone."
            )
