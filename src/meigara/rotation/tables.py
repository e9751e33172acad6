"""The columns of the rotation's daily tables."""

import polars as pl

from meigara.market.tables import DailyTable

# `date` is the first night that knew of the news. `kind` is results, revision, price_move,
# ripple, or a kind of filing news. `change` is the signed change in profit, forecast or price, and
# null where there is nothing to compare with. `origin` is the company that a ripple comes from.
EVENT_COLUMNS = pl.Schema(
    {
        "date": pl.Date(),
        "code": pl.String(),
        "kind": pl.String(),
        "change": pl.Float64(),
        "origin": pl.String(),
    }
)

# A row for each stock in each line that it stands in before the night's selection. `line` is one
# of the four reasons, and `place` counts from 1. A stock that cannot be chosen tonight has no
# place, and says why in `held`: filtered, request_out, or failed (then it waits for `held_until`).
QUEUE_COLUMNS = pl.Schema(
    {
        "code": pl.String(),
        "line": pl.String(),
        "place": pl.Int64(),
        "detail": pl.String(),
        "waiting_since": pl.Date(),
        "held": pl.String(),
        "held_until": pl.Date(),
    }
)

# A row for each listed stock with a valid evaluation. One that fails the hard filters has a total,
# but no rank or tier. `candidate_days` counts the days running as a candidate for another tier.
TIER_COLUMNS = pl.Schema(
    {
        "code": pl.String(),
        "total": pl.Float64(),
        "rank": pl.Int64(),
        "tier": pl.Int64(),
        "candidate_tier": pl.Int64(),
        "candidate_days": pl.Int64(),
        "last_evaluated_on": pl.Date(),
        "next_due_on": pl.Date(),
        "business_score": pl.Float64(),
        "value_score": pl.Float64(),
        "momentum_score": pl.Float64(),
    }
)

# What each night has told, so that nothing is told twice. `subject` is `results`, or a forecast
# line that went from `old` to `new`. `period_end` ends the period reported, or the year forecast.
NEWS_COLUMNS = pl.Schema(
    {
        "date": pl.Date(),
        "code": pl.String(),
        "disclosed_on": pl.Date(),
        "subject": pl.String(),
        "period_end": pl.Date(),
        "old": pl.Float64(),
        "new": pl.Float64(),
    }
)

_TRACK = {"date": pl.Date(), "track": pl.String()}
EVENTS = DailyTable("events", EVENT_COLUMNS)
NEWS = DailyTable("news", NEWS_COLUMNS)
# The filings that each night has told of, by their kinds of news.
FILING_NEWS = DailyTable(
    "filing_news",
    pl.Schema({"date": pl.Date, "code": pl.String, "filing_id": pl.String, "kind": pl.String}),
)
QUEUE = DailyTable("queue", pl.Schema(_TRACK | QUEUE_COLUMNS), parted_by="track")
TIERS = DailyTable("tiers", pl.Schema(_TRACK | TIER_COLUMNS), parted_by="track")
