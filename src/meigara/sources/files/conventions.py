"""Where files differ by convention: the sign of an outflow, and a day without a dividend."""

from datetime import timedelta

import polars as pl

from meigara.market.fields import FIELDS
from meigara.sources.files.findings import FilesRead

# Stored as positive amounts, though cash flow statements and some vendors give them a minus.
OUTFLOWS = ("capex", "buybacks", "dividend_total", "depreciation", "interest_expense")
LONG_WEEKEND = timedelta(days=4)


def as_stored(rows: pl.DataFrame, label: str, findings: FilesRead) -> pl.DataFrame:
    """A sheet's rows by the conventions of the tables."""
    for name in filter(rows.columns.__contains__, OUTFLOWS):
        amounts = rows.select(_as_outflow(name)).to_series()
        if not amounts.equals(rows[name]):
            findings.note("outflows", [name])
            rows = rows.with_columns(amounts)
    return _with_ex_dates(rows, label, findings) if "dividend" in rows else rows


def _as_outflow(name: str) -> pl.Expr:
    """The amounts, their signs turned if most are negative.

    One that can never be negative is judged stock by stock, as a file may join several vendors'.
    Any other is judged over the file, since one company's net interest may truly be an income.
    """
    has_minus = pl.col(name).sign().sum() < 0
    has_minus = has_minus if FIELDS[name].sign == "any" else has_minus.over("code")
    return pl.when(has_minus).then(0 - pl.col(name)).otherwise(name).alias(name)


def _with_ex_dates(bars: pl.DataFrame, label: str, findings: FilesRead) -> pl.DataFrame:
    """A column with dividends and no 0 leaves the other days empty, so those have none.

    One that is filled day after day gives the year's dividend, and no ex-dates.
    """
    paid = bars.filter(pl.col("dividend") > 0).sort("date")
    gap = pl.col("date").diff().over("code") if "code" in bars else pl.col("date").diff()
    is_next_day = gap.is_between(timedelta(days=1), LONG_WEEKEND)
    if paid.filter(is_next_day).height > paid.height / 2:
        findings.note("yearly_dividends", [label])
        return bars.drop("dividend")
    is_sparse = paid.height and not (bars["dividend"] == 0).any()
    return bars.with_columns(pl.col("dividend").fill_null(0)) if is_sparse else bars
