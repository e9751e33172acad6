"""Rates of profit growth that are not growth: out of a loss, within one, or from a low base.

Growth is `(new - old) / abs(old)`, which is over +100% exactly when a profit more than doubled or a
loss became a profit. Unless sales rose by half too, that measures how bad the year before was.
"""

from collections.abc import Mapping
from typing import Any, Literal

DOUBLED = 1.0
_SALES_TO_MATCH = 0.5
# Each rate, and a figure that has the sign of the profit that it arrived at.
RATES = {
    "profit_growth": "net_income_ttm",
    "core_profit_growth": "core_net_income_ttm",
    "operating_profit_growth": "operating_profit_ttm",
    "forecast_growth": "forecast_earnings_yield",
    "core_forecast_growth": "core_forecast_yield",
}


def rebound(name: str, row: Mapping[str, Any]) -> Literal["low_base", "smaller_loss"] | None:
    """Why a figure in a row of `quant_scores` must not be read as growth, if it must not."""
    if name not in RATES or (rate := row.get(name)) is None or rate <= 0:
        return None
    if (row.get(RATES[name]) or 0) < 0:
        return "smaller_loss"
    has_sales = (row.get("sales_growth") or 0) >= _SALES_TO_MATCH
    return "low_base" if rate > DOUBLED and not has_sales else None
