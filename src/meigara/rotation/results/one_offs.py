"""Net income beside core profit, over the twelve months to each reported date."""

import polars as pl

from meigara.screening.core_profit import capped, outlying_quarters
from meigara.screening.flows import flows_to_every_end
from meigara.screening.statements import QUARTER, YEAR


def core_profits(periods: pl.DataFrame) -> pl.DataFrame:
    """`code, period_end, net_income, core, quarter_end`, from `corrected` periods.

    `core` is as `core_net_income_ttm`. Where it rests on outlying quarters, `quarter_end` names
    the one with the largest gain.
    """
    key, net, ordinary = ("code", "period_end"), pl.col("net_income"), pl.col("ordinary_profit")
    years = flows_to_every_end(periods, YEAR, ("net_income", "ordinary_profit"))
    uncapped = years.filter(net.is_not_null(), ordinary.is_null())
    periods = periods.filter(pl.col("code").is_in(uncapped["code"].implode()))
    outlying = outlying_quarters(flows_to_every_end(periods, QUARTER, ("sales", "net_income")))
    gains = (
        uncapped.join(outlying.select("code", "one_off", quarter_end="period_end"), "code")
        .filter(pl.col("quarter_end").is_between("period_start", "period_end"))
        .sort("one_off")
        .group_by(key)
        .agg(pl.sum("one_off"), pl.last("quarter_end"))
    )
    return (
        years.drop_nulls("net_income")
        .join(gains, key, how="left", maintain_order="left")
        .select(
            *key, net, "quarter_end", core=capped(net, ordinary) - pl.col("one_off").fill_null(0)
        )
    )
