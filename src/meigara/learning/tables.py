"""The horizons, and the columns of `outcomes` and `shadow_scores`."""

import polars as pl

from meigara.market.tables import DailyTable

HORIZONS = (5, 20, 60)
LEARNING_HORIZON = 20
PARTS = ("business", "value", "momentum")

# `date` is the scored day. A `missing_price` row has no returns; `is_delisted` says whether that
# is because the stock had left the market. `peer_level` is sector, market or all.
# `has_dividends` says whether the return counts them, which needs a source that gives ex-dates.
OUTCOME_COLUMNS = pl.Schema(
    {
        "date": pl.Date(),
        "code": pl.String(),
        "horizon": pl.Int64(),
        "status": pl.String(),
        "stock_return": pl.Float64(),
        "peer_return": pl.Float64(),
        "peer_level": pl.String(),
        "excess_return": pl.Float64(),
        "is_delisted": pl.Boolean(),
        "has_dividends": pl.Boolean(),
    }
)

# A row for each stock that passes the filters and has an evaluation known by the day.
# `total_baseline` is `total_fixed` with `baseline_score` in the place of `business_score`.
# `ranked_by` names the total that made the day's tiers: fixed or learned.
SHADOW_COLUMNS = pl.Schema(
    {"code": pl.String()}
    | dict.fromkeys(("business_score", "value_score", "momentum_score"), pl.Float64())
    | dict.fromkeys(("total_fixed", "total_learned", "total_baseline"), pl.Float64())
    | dict.fromkeys(("baseline_score", "quant_score"), pl.Float64())
    | {"ranked_by": pl.String(), "evaluated_on": pl.Date()}
    | dict.fromkeys(("model", "prompt_version"), pl.String())
)

_TRACK = {"date": pl.Date(), "track": pl.String()}
OUTCOMES = DailyTable("outcomes", OUTCOME_COLUMNS, parted_by="horizon")
SHADOW_SCORES = DailyTable("shadow_scores", pl.Schema(_TRACK | SHADOW_COLUMNS), parted_by="track")
