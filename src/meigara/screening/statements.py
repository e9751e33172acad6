"""What counts as a report, a quarter and a year; and statements as corrected."""

from datetime import date

import polars as pl

from meigara.market.tables import FLOW_ITEMS, STATEMENTS
from meigara.screening.recasts import with_recast_bases

# Calendar days, both limits included. Years run to 52 or 53 weeks, quarters to 12 to 17.
YEAR = (357, 378)
QUARTER = (80, 120)
# An item is null once its period ended this long before the company's latest period.
ITEM_LIFE = pl.duration(days=400)
ACTUALS = STATEMENTS.names("flow", "balance", "payout")
PERIOD_DAYS = (pl.col("period_end") - pl.col("period_start")).dt.total_days() + 1
IS_FULL_YEAR = PERIOD_DAYS.is_between(*YEAR)
# Forecast revisions do not, nor does a row whose period had yet to end.
REPORTS_ACTUALS = (pl.col("period_end") <= pl.col("disclosed_on")) & pl.any_horizontal(
    pl.col(ACTUALS).is_not_null()
)


def corrected(statements: pl.DataFrame, day: date = date.max) -> pl.DataFrame:
    """One row for each period as it was known on `day`, by code and period.

    A later disclosure replaces the fields that it fills. `first_disclosed_on` and `disclosed_on`
    are the period's first and latest disclosures. Forecast revisions are left out. A flow that
    some company has recast gets an `<item>_basis`.
    """
    disclosed = pl.col("disclosed_on")
    reports = statements.filter(disclosed <= day, REPORTS_ACTUALS)
    return (
        with_recast_bases(reports)
        .group_by("code", "period_start", "period_end")
        .agg(
            disclosed.first().alias("first_disclosed_on"),
            disclosed.last(),
            pl.col(ACTUALS).last(ignore_nulls=True),
            pl.col(f"^({'|'.join(FLOW_ITEMS)})_basis$").max(),
        )
        .sort("code", "period_end", "period_start")
    )
