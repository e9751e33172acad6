"""The hard filters, as a table that both decides and explains."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from meigara.screening.definitions import NOISE
from meigara.settings.markets import Filters

_COMPARISONS: dict[str, Callable[[Any, float], Any]] = {
    ">=": lambda value, limit: value >= limit * (1 - NOISE),
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
}


@dataclass(frozen=True)
class HardFilter:
    """A stock passes when `column comparison limit` holds, and otherwise fails with `code`.

    A missing value fails too, with `code_if_missing` where `code` would mislead.
    """

    code: str
    column: str
    comparison: Literal[">=", ">", "<", "=="]
    limit: float
    code_if_missing: str | None = None

    def failure(self, value: float | None) -> str | None:
        """The code with which a value fails, or None if it passes."""
        if value is None:
            return self.code_if_missing or self.code
        return None if _COMPARISONS[self.comparison](value, self.limit) else self.code

    def failures(self, codes: pl.Enum) -> pl.Expr:
        """`failure` of each row, as one of `codes`."""
        value = pl.col(self.column)
        return (
            pl.when(value.is_null())
            .then(pl.lit(self.failure(None), codes))
            .when(~_COMPARISONS[self.comparison](value, self.limit))
            .then(pl.lit(self.code, codes))
        )


def hard_filters(limits: Filters) -> list[HardFilter]:
    """A market's filters. The first that a stock fails is its `fail_reason`."""
    statement_age = limits.max_statement_age_days
    filters = [
        HardFilter("suspect_price", "has_suspect_price", "==", False),
        HardFilter("no_recent_trade", "days_since_trade", "<", limits.traded_within_days),
        HardFilter("short_history", "history_days", ">=", limits.min_history_days),
        HardFilter("old_statement", "statement_age_days", "<", statement_age, "no_statement"),
        HardFilter("low_traded_value", "traded_value_20", ">=", limits.min_traded_value),
        HardFilter("low_market_cap", "market_cap", ">=", limits.min_market_cap, "no_market_cap"),
        HardFilter("low_price", "close", ">=", limits.min_close),
    ]
    if limits.positive_equity:
        filters.append(HardFilter("negative_equity", "equity", ">", 0, "no_equity"))
    return filters


def fail_reason(limits: Filters) -> pl.Expr:
    """The code of the first filter that a row fails, or null."""
    filters = hard_filters(limits)
    codes = pl.Enum(sorted({x for each in filters for x in (each.code, each.code_if_missing) if x}))
    return pl.coalesce(each.failures(codes) for each in filters).cast(pl.String)


def with_filters(rows: pl.DataFrame, limits: Filters) -> pl.DataFrame:
    """`rows`, with their `fail_reason` and `hard_pass`."""
    failed = rows.with_columns(fail_reason=fail_reason(limits))
    return failed.with_columns(hard_pass=pl.col("fail_reason").is_null().cast(pl.Int8))
