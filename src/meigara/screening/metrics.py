"""The catalogue of metrics: every figure that is computed for a stock and day, declared once.

A new metric is one entry here. It is then a column of `quant_scores`, has its labels and format
wherever it is shown, can be scored from the settings, and goes to the model unless it uses the
price. An expression may read:

- `close`, and the metrics above it;
- each flow as `<flow>_ttm`, or through `year_before` and `twelve_months`;
- each balance and forecast by its name, as last given, and `dividend_per_share` of the last full
  year. Share counts and amounts per share are on the day's share basis;
- `<item>_end`: the end of the period or year that such a flow, balance or forecast is for.

A `Window` reads the stock's bars instead.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import polars as pl

from meigara.market.fields import Column
from meigara.screening.definitions import (
    YEAR_DAYS,
    Window,
    drawdown,
    growth,
    price_return,
    ratio,
    twelve_months,
    volatility,
    year_before,
)


@dataclass(frozen=True, eq=False)
class Metric(Column):
    """A computed feature. `suits` names the companies of which it says something."""

    expression: pl.Expr | Window
    _: KW_ONLY
    suits: Literal["all", "non_financial"] = "all"

    @property
    def inputs(self) -> list[str]:
        """The columns of the day's row that it reads."""
        return [] if isinstance(self.expression, Window) else self.expression.meta.root_names()

    @property
    def uses_price(self) -> bool:
        """Whether it rests on a price, itself or through another metric."""
        return isinstance(self.expression, Window) or any(
            METRICS[name].uses_price if name in METRICS else name in ("close", "price")
            for name in self.inputs
        )


_MARGIN = ("sales", "operating_profit")

# fmt: off
METRICS: dict[str, Metric] = {metric.name: metric for metric in (
    Metric("market_cap", "Market cap", "時価総額", "money",
           pl.col("close") * pl.col("shares_outstanding")),
    Metric("traded_value_20", "Daily traded value", "1日の売買代金", "money",
           Window(pl.col("traded_value").rolling_median(20), 20)),

    Metric("earnings_yield", "Earnings yield", "益回り", "fraction",
           ratio("net_income_ttm", "market_cap")),
    Metric("book_to_price", "Book to price", "純資産÷時価総額", "multiple",
           ratio("equity", "market_cap")),
    Metric("cash_flow_yield", "Cash flow yield", "営業CF利回り", "fraction",
           ratio("operating_cash_flow_ttm", "market_cap"), suits="non_financial"),
    Metric("dividend_yield", "Dividend yield", "配当利回り", "fraction",
           ratio("dividend_per_share", "close")),

    Metric("roe", "ROE", "ROE", "fraction", ratio("net_income_ttm", "equity")),
    Metric("operating_margin", "Operating margin", "営業利益率", "fraction",
           ratio(twelve_months("operating_profit", *_MARGIN), twelve_months("sales", *_MARGIN))),
    Metric("equity_ratio", "Equity ratio", "自己資本比率", "fraction",
           ratio("equity", "total_assets")),
    Metric("accruals", "Accruals", "アクルーアル", "fraction",
           ratio(twelve_months("net_income", "operating_cash_flow")
                 - pl.col("operating_cash_flow_ttm"), "total_assets"), suits="non_financial"),

    Metric("sales_growth", "Sales growth", "増収率", "fraction",
           growth("sales_ttm", year_before("sales"))),
    Metric("profit_growth", "Profit growth", "増益率", "fraction",
           growth("net_income_ttm", year_before("net_income"))),
    Metric("forecast_growth", "Forecast growth", "予想増益率", "fraction",
           growth("forecast_net_income", twelve_months("net_income", "forecast_base"))),

    Metric("return_60", "60-day return", "60日騰落率", "fraction", price_return(60)),
    Metric("return_120", "120-day return", "120日騰落率", "fraction", price_return(120)),
    Metric("momentum_12_1", "12-month return, less the last month",
           "12か月騰落率(直近1か月を除く)", "fraction", price_return(YEAR_DAYS, 20)),
    Metric("drawdown", "Fall from the year's high", "1年高値からの下落率", "fraction",
           drawdown(YEAR_DAYS)),
    Metric("volatility_60", "60-day volatility", "60日ボラティリティ", "fraction", volatility(60)),
)}
# fmt: on

# An amount grows with the company's size, so it has a `_score` column only where it is scored.
RATIOS = tuple(name for name, each in METRICS.items() if each.unit in ("fraction", "multiple"))
INPUTS = frozenset(name for metric in METRICS.values() for name in metric.inputs)
WINDOWS = {
    name: metric.expression
    for name, metric in METRICS.items()
    if isinstance(metric.expression, Window)
}
