"""The catalogue of metrics: every figure that is computed for a stock and day, declared once.

A new metric is one entry here. It is then a column of `quant_scores`, has its labels and format
wherever it is shown, can be scored from the settings, and goes to the model unless it uses the
price. An expression may read:

- `close`, and the metrics above it;
- each flow as `<flow>_ttm`, or through `year_before` and `twelve_months`;
- each balance and forecast by its name, as last given, and `dividend_per_share` of the last full
  year. Share counts and amounts per share are on the day's share basis;
- `<item>_end`: the end of the period that such a flow or balance is for, and `forecast_year_end`;
- `net_cash` of one period, `dividends_paid` in twelve months, and `ahead_of_pace`;
- `is_financial`, and whether the market `invests_by_capex`.

A `Window` reads the stock's bars instead.
"""

from dataclasses import KW_ONLY, dataclass
from operator import add, sub
from typing import Literal

import polars as pl

from meigara.market.fields import Column
from meigara.screening.core_profit import capped
from meigara.screening.definitions import (
    CORE,
    YEAR_DAYS,
    Window,
    drawdown,
    for_a_year,
    growth,
    price_return,
    ratio,
    revision,
    twelve_months,
    volatility,
    year_before,
)

THIN_EQUITY = 0.1


@dataclass(frozen=True, eq=False)
class Metric(Column):
    """A computed feature.

    Attributes
    ----------
    suits
        The companies of which it says something. Others keep their figure, and get no score.
    is_scored_if_positive
        Whether a figure of 0 or less says nothing, and so gets no score.
    """

    expression: pl.Expr | Window
    _: KW_ONLY
    suits: Literal["all", "non_financial"] = "all"
    is_scored_if_positive: bool = False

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


def _together(*flows: str) -> list[pl.Expr]:
    """Each flow over the latest twelve months that all of them have."""
    return [twelve_months(flow, *flows) for flow in flows]


_FORECAST_CORE = capped(pl.col("forecast_net_income"), pl.col("forecast_ordinary_profit"))
_FREE_CASH_FLOW = (
    pl.when("invests_by_capex")
    .then(sub(*_together("operating_cash_flow", "capex")))
    .otherwise(add(*_together("operating_cash_flow", "investing_cash_flow")))
)
# Buybacks can leave so little equity that any profit is a vast return on it.
_HAS_THIN_EQUITY = ~pl.col("is_financial") & (pl.col("equity_ratio") < THIN_EQUITY).fill_null(False)

# fmt: off
METRICS: dict[str, Metric] = {metric.name: metric for metric in (
    Metric("market_cap", "Market cap", "時価総額", "money",
           pl.col("close") * pl.col("shares_outstanding")),
    Metric("traded_value_20", "Daily traded value", "1日の売買代金", "money",
           Window(pl.col("traded_value").rolling_median(20), 20)),
    Metric("core_net_income_ttm", "Core net income, 12 months", "直近12か月実質純利益", "money",
           twelve_months(CORE, "net_income")),

    Metric("earnings_yield", "Earnings yield", "益回り", "fraction",
           ratio("net_income_ttm", "market_cap")),
    Metric("book_to_price", "Book to price", "純資産÷時価総額", "multiple",
           ratio("equity", "market_cap"), is_scored_if_positive=True),
    Metric("cash_flow_yield", "Cash flow yield", "営業CF利回り", "fraction",
           ratio("operating_cash_flow_ttm", "market_cap"), suits="non_financial"),
    Metric("dividend_yield", "Dividend yield", "配当利回り", "fraction",
           ratio(pl.coalesce("dividend_per_share", "dividends_paid"), "close")),
    Metric("core_earnings_yield", "Core earnings yield", "実質益回り", "fraction",
           ratio("core_net_income_ttm", "market_cap")),
    Metric("forecast_earnings_yield", "Forecast earnings yield", "予想益回り", "fraction",
           ratio(for_a_year("forecast_net_income"), "market_cap")),
    Metric("core_forecast_yield", "Core forecast yield", "実質予想益回り", "fraction",
           ratio(for_a_year(_FORECAST_CORE), "market_cap")),
    Metric("forecast_dividend_yield", "Forecast dividend yield", "予想配当利回り", "fraction",
           ratio(for_a_year("forecast_dividend_per_share"), "close")),
    Metric("free_cash_flow_yield", "Free cash flow yield", "FCF利回り", "fraction",
           ratio(_FREE_CASH_FLOW, "market_cap"), suits="non_financial"),
    Metric("buyback_yield", "Buyback yield", "自社株買い利回り", "fraction",
           ratio("buybacks_ttm", "market_cap")),
    Metric("net_cash_ratio", "Net cash to market cap", "ネットキャッシュ比率", "fraction",
           ratio("net_cash", "market_cap"), suits="non_financial"),
    Metric("ev_to_ebitda", "EV/EBITDA", "EV/EBITDA倍率", "multiple",
           ratio(pl.col("market_cap") - pl.col("net_cash"),
                 add(*_together("operating_profit", "depreciation"))), suits="non_financial"),

    Metric("roe", "ROE", "ROE", "fraction", ratio("net_income_ttm", "equity")),
    Metric("operating_margin", "Operating margin", "営業利益率", "fraction",
           ratio(*_together("operating_profit", "sales"))),
    Metric("equity_ratio", "Equity ratio", "自己資本比率", "fraction",
           ratio("equity", "total_assets")),
    Metric("accruals", "Accruals", "アクルーアル", "fraction",
           ratio(sub(*_together("net_income", "operating_cash_flow")), "total_assets"),
           suits="non_financial"),
    Metric("core_roe", "Core ROE", "実質ROE", "fraction",
           pl.when(~_HAS_THIN_EQUITY).then(ratio("core_net_income_ttm", "equity"))),
    Metric("interest_cover", "Interest cover", "インタレスト・カバレッジ", "multiple",
           ratio(*_together("operating_profit", "interest_expense")), suits="non_financial"),

    Metric("sales_growth", "Sales growth", "増収率", "fraction",
           growth("sales_ttm", year_before("sales"))),
    Metric("profit_growth", "Profit growth", "増益率", "fraction",
           growth("net_income_ttm", year_before("net_income"))),
    Metric("forecast_growth", "Forecast growth", "予想増益率", "fraction",
           growth("forecast_net_income", twelve_months("net_income", "forecast_base"))),
    Metric("operating_profit_growth", "Operating profit growth", "営業増益率", "fraction",
           growth("operating_profit_ttm", year_before("operating_profit"))),
    Metric("core_profit_growth", "Core profit growth", "実質増益率", "fraction",
           growth("core_net_income_ttm", year_before(CORE))),
    Metric("core_forecast_growth", "Core forecast growth", "実質予想増益率", "fraction",
           growth(_FORECAST_CORE, twelve_months(CORE, "forecast_base"))),
    Metric("progress_gap", "Progress over usual pace", "進捗率の例年差", "fraction",
           pl.col("ahead_of_pace")),
    Metric("revision_60", "60-day forecast revision", "60日予想修正率", "fraction",
           pl.coalesce(revision("forecast_operating_profit"), revision("forecast_net_income"))),

    Metric("return_1", "1-day return", "1日騰落率", "fraction", price_return(1)),
    Metric("return_20", "20-day return", "20日騰落率", "fraction", price_return(20)),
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
