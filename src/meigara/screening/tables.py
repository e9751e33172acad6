"""The columns of `quant_scores`."""

import polars as pl

from meigara.market.tables import BALANCE_ITEMS, FLOW_ITEMS, DailyTable
from meigara.screening.definitions import METRICS, PRICE_FIGURES
from meigara.settings.screening import PILLARS

FEATURE_COLUMNS = pl.Schema(
    {"date": pl.Date(), "code": pl.String(), "name": pl.String(), "sector": pl.String()}
    | dict.fromkeys(("close", "market_cap", *PRICE_FIGURES), pl.Float64())
    | dict.fromkeys((*(f"{item}_ttm" for item in FLOW_ITEMS), *BALANCE_ITEMS), pl.Float64())
    | dict.fromkeys(METRICS, pl.Float64())
    | {"period_end": pl.Date(), "has_suspect_price": pl.Boolean()}
    | dict.fromkeys(("history_days", "days_since_trade", "statement_age_days"), pl.Int64())
)

SCORE_COLUMNS = pl.Schema(
    dict(FEATURE_COLUMNS)
    | {f"{name}_score": pl.Float64() for name in (*METRICS, *PILLARS, "quant")}
    | {"hard_pass": pl.Int8(), "fail_reason": pl.String(), "percentile": pl.Float64()}
)
QUANT_SCORES = DailyTable("quant_scores", SCORE_COLUMNS)
