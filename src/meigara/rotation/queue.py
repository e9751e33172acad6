"""The four lines in which stocks wait for an evaluation."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.rotation.tables import QUEUE_COLUMNS
from meigara.settings.rotation import RotationSettings

_FIRST_NEWS = ("results", "revision", "price_move", "going_concern")


@dataclass(frozen=True)
class Standing:
    """Where every stock stands on `day`, before that night's evaluations.

    Attributes
    ----------
    scores
        The day's `code, quant_score, hard_pass, percentile`.
    evaluations
        `code, last_evaluated_on, percentile_then, origin` of each stock's valid evaluation.
    tiers, queue
        Those of the latest earlier day.
    events
        The events of the days that are still pending.
    unsettled
        `code, date, status` of requests still out, and of failures with no success since.
    """

    day: date
    scores: pl.DataFrame
    evaluations: pl.DataFrame
    tiers: pl.DataFrame
    queue: pl.DataFrame
    events: pl.DataFrame
    unsettled: pl.DataFrame
    watchlist: Collection[str]


def line_up(
    standing: Standing, calendar: TradingCalendar, settings: RotationSettings
) -> pl.DataFrame:
    """The day's `QUEUE_COLUMNS`, by line and place.

    Watched stocks head every line, and ties go to the lower code. Beyond that:

    - `event`: pending news since the last evaluation; by tier, then by the size of the change.
      Filings come after those, unless they doubt the going concern, and ripples last.
    - `overdue`: first those evaluated under an older rubric, prompt or rules, then those at or
      past `next_due_on`; each by tier, then by lateness.
    - `discovery`: no valid evaluation; by `quant_score`.
    - `revival`: in Tier 4, with a percentile `revival_rise` higher than when it was evaluated; by
      the rise.
    """
    stocks = _stocks(standing, calendar, settings).collect(engine="in-memory").lazy()
    unwatched, tier = ~pl.col("is_watched"), pl.col("tier")
    rise = (pl.col("percentile") - pl.col("percentile_then")).round(9)
    detail, size = pl.col("detail"), pl.col("change").abs()
    turn = pl.when(detail.is_in(_FIRST_NEWS)).then(0).when(detail != "ripple").then(1).otherwise(2)
    news = (
        standing.events.lazy()
        .rename({"kind": "detail"})
        .join(stocks, "code")
        .filter(pl.col("date") > pl.col("last_evaluated_on").fill_null(date.min))
        .sort(turn, -size, "detail", nulls_last=True)
        .unique("code", keep="first")
    )
    stocks = stocks.with_columns(detail=pl.lit(None, pl.String))
    is_older = pl.col("origin").eq_missing("older")
    overdue = stocks.filter(is_older | (pl.col("next_due_on") <= standing.day)).with_columns(
        detail=pl.when(is_older).then(pl.lit("older_version"))
    )
    undiscovered = stocks.filter(pl.col("last_evaluated_on").is_null())
    revived = stocks.filter(tier == 4, rise >= settings.revival_rise)
    lines = [
        _line("event", news, turn, unwatched, tier, -size),
        _line("overdue", overdue, unwatched, ~is_older, tier, pl.col("next_due_on")),
        _line("discovery", undiscovered, unwatched, -pl.col("quant_score")),
        _line("revival", revived, unwatched, -rise),
    ]
    return pl.concat(lines).collect(engine="in-memory")


def _line(name: str, members: pl.LazyFrame, *order: pl.Expr) -> pl.LazyFrame:
    is_free = pl.col("held").is_null()
    return (
        members.sort(~is_free, *order, "code", nulls_last=True)
        .with_columns(line=pl.lit(name), place=pl.when(is_free).then(is_free.cum_sum()))
        .select(*QUEUE_COLUMNS)
        .cast(QUEUE_COLUMNS)
    )


def _stocks(
    standing: Standing, calendar: TradingCalendar, settings: RotationSettings
) -> pl.LazyFrame:
    """One row a stock, with all that the lines ask about it."""
    is_eligible = (pl.col("hard_pass") == 1) | pl.col("is_watched")
    waited = standing.queue.lazy().filter(pl.col("line") == "discovery")
    return (
        standing.scores.lazy()
        .join(standing.evaluations.lazy(), "code", how="left")
        # Yesterday's tier and due date say nothing about an evaluation that is newer, or expired.
        .join(
            standing.tiers.lazy().select("code", "last_evaluated_on", "tier", "next_due_on"),
            ["code", "last_evaluated_on"],
            how="left",
        )
        .join(waited.select("code", "waiting_since"), "code", how="left")
        .join(_holds(standing, calendar, settings.max_failure_wait_days), "code", how="left")
        .with_columns(is_watched=pl.col("code").is_in(list(standing.watchlist)))
        .with_columns(
            held=pl.when(is_eligible).then("held").otherwise(pl.lit("filtered")),
            waiting_since=pl.when(pl.col("last_evaluated_on").is_null()).then(
                pl.coalesce("waiting_since", pl.when(is_eligible).then(standing.day))
            ),
        )
    )


def _holds(standing: Standing, calendar: TradingCalendar, longest_wait: int) -> pl.LazyFrame:
    """Stocks with a request out, and those waiting `2^k` days after `k` failed nights."""
    holds: list[tuple[str, str, date | None]] = []
    for code, attempts in standing.unsettled.rows_by_key("code", named=True).items():
        if any(attempt["status"] == "submitted" for attempt in attempts):
            holds.append((code, "request_out", None))
            continue
        last_failure = max(attempt["date"] for attempt in attempts)
        until = calendar.shift(last_failure, min(2 ** len(attempts), longest_wait))
        if standing.day < until:
            holds.append((code, "failed", until))
    schema = {name: QUEUE_COLUMNS[name] for name in ("code", "held", "held_until")}
    return pl.LazyFrame(holds, schema, orient="row")
