"""Each call beside the result that settled it, and beside the free baseline."""

import polars as pl

from meigara.screening.definitions import growth
from meigara.screening.flows import flows_to_every_end, with_year_before
from meigara.screening.statements import QUARTER, REPORTS_ACTUALS, corrected

_PROFITS = ("operating_profit", "net_income")


def settled(calls: pl.DataFrame, statements: pl.DataFrame) -> pl.DataFrame:
    """`code, period_end, probability, baseline, is_up` for each quarter that was called in time.

    `calls` has `code, date, received_on, probability`. A call is about the first new period
    disclosed after its `date`, and counts only if it was received on an earlier day than that
    disclosure. Of several about one quarter, the last counts. Profit is operating profit where both
    years have it and else net income, as first reported. The baseline is the growth of the
    quarter before. A quarter whose own growth or baseline is unknown is left out.
    """
    quarters = _quarters(statements)
    return (
        calls.sort("date", "received_on")
        .join_asof(
            quarters.sort("disclosed_on", "period_end").unique(
                ["code", "disclosed_on"], keep="last", maintain_order=True
            ),
            left_on="date",
            right_on="disclosed_on",
            by="code",
            strategy="forward",
            allow_exact_matches=False,
            check_sortedness=False,
        )
        .filter(pl.col("received_on") < pl.col("disclosed_on"))
        .unique(["code", "period_end"], keep="last", maintain_order=True)
        .select("code", "period_end", "probability", "baseline", "is_up")
        .drop_nulls()
    )


def _quarters(statements: pl.DataFrame) -> pl.DataFrame:
    """Each period end that was the company's latest when disclosed, with its quarter's change."""
    end = pl.col("period_end")
    first = statements.filter(REPORTS_ACTUALS).unique(
        ["code", "period_start", "period_end"], keep="first", maintain_order=True
    )
    flows = flows_to_every_end(corrected(first), QUARTER, _PROFITS)
    has_operating = pl.col("operating_profit", "operating_profit_before").is_not_null()
    new, old = (
        pl.when(pl.all_horizontal(has_operating))
        .then(f"operating_profit{which}")
        .otherwise(f"net_income{which}")
        for which in ("", "_before")
    )
    disclosed = first.group_by("code", end).agg(pl.min("disclosed_on"))
    return (
        with_year_before(flows, _PROFITS)
        .join(disclosed, ["code", "period_end"])
        .sort("code", "disclosed_on", end)
        .filter(end == end.cum_max().over("code"))
        .select(
            "code",
            end,
            "disclosed_on",
            is_up=new > old,
            baseline=growth(new, old).shift().over("code"),
        )
    )
