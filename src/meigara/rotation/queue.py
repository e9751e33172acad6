"""The four lines in which stocks wait for an evaluation."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.rotation.tables import QUEUE_COLUMNS
from meigara.settings.rotation import RotationSettings

_EXPIRY_NOTICE_DAYS = 20
_FIRST_NEWS = ("results", "revision", "price_move", "going_concern")
# The kinds of news that bring new figures. The last is any that makes no event.
DISCLOSURES = ("results", "revision", "disclosure")


@dataclass(frozen=True)
class Standing:
    """Where every stock stands on `day`, before that night's evaluations.

    Attributes
    ----------
    scores
        The day's `code, quant_score, hard_pass, percentile`.
    evaluations
        `code, last_evaluated_on, expires_on, percentile_then, origin` of each stock's valid one.
    tiers, queue
        Those of the latest earlier day.
    events
        The events of the days that are still pending.
    disclosures
        `code, disclosed_on, is_results` of every disclosure. Those after `day` are ignored.
    unsettled
        `code, date, status` of requests still out, and of failures with no success since.
    is_free
        Whether an evaluation costs nothing.
    """

    day: date
    scores: pl.DataFrame
    evaluations: pl.DataFrame
    tiers: pl.DataFrame
    queue: pl.DataFrame
    events: pl.DataFrame
    disclosures: pl.DataFrame
    unsettled: pl.DataFrame
    watchlist: Collection[str]
    is_free: bool = False


def line_up(
    standing: Standing, calendar: TradingCalendar, settings: RotationSettings
) -> pl.DataFrame:
    """The day's `QUEUE_COLUMNS`, by line and place.

    Watched stocks head every line, and ties go to the lower code. Beyond that:

    - `event`: `_news` since the last evaluation; by tier, then by the size of the change.
      Filings come after those, unless they doubt the going concern, and ripples last.
    - `overdue`: at or past `next_due_on`, or evaluated under an older rubric, prompt or rules.
      First those about to expire, then those with news, then the older, then the rest; each by
      tier, then by lateness.
    - `discovery`: no valid evaluation; by `quant_score`.
    - `revival`: in Tier 4, with a percentile `revival_rise` higher than when it was evaluated; by
      the rise.
    """
    stocks = _stocks(standing, calendar, settings).collect(engine="in-memory").lazy()
    unwatched, tier = ~pl.col("is_watched"), pl.col("tier")
    rise = (pl.col("percentile") - pl.col("percentile_then")).round(9)
    news = _news(standing, stocks, calendar, settings.events.quiet_days)
    stocks = stocks.with_columns(detail=pl.lit(None, pl.String))
    is_older = pl.col("origin").eq_missing("older")
    own_news = news.filter(pl.col("detail") != "ripple")["code"].implode()
    has_disclosed = pl.col("disclosed_on") > pl.col("last_evaluated_on")
    urgencies = {
        "expiring": pl.col("expires_on") <= calendar.shift(standing.day, _EXPIRY_NOTICE_DAYS),
        "unseen_news": has_disclosed | pl.col("code").is_in(own_news),
        "older_version": is_older,
    }
    overdue = stocks.filter(is_older | (pl.col("next_due_on") <= standing.day)).with_columns(
        detail=pl.coalesce(pl.when(is_so).then(pl.lit(name)) for name, is_so in urgencies.items())
    )
    urgency = pl.col("detail").cast(pl.Enum(list(urgencies)))
    undiscovered = stocks.filter(pl.col("last_evaluated_on").is_null())
    revived = stocks.filter(tier == 4, rise >= settings.revival_rise)
    lines = [
        _line("event", news.lazy(), pl.col("turn"), unwatched, tier, -pl.col("size")),
        _line("overdue", overdue, unwatched, urgency, tier, pl.col("next_due_on")),
        _line("discovery", undiscovered, unwatched, -pl.col("quant_score")),
        _line("revival", revived, unwatched, -rise),
    ]
    return pl.concat(lines).collect(engine="in-memory")


def _news(
    standing: Standing, stocks: pl.LazyFrame, calendar: TradingCalendar, quiet_days: int
) -> pl.DataFrame:
    """A row for each stock with news that no evaluation has seen: its `detail`, `turn` and `size`.

    1. An event waits while it is pending. A watched stock's results wait until they are reviewed,
       and so does any disclosure where evaluations are free.
    2. The same facts are not bought twice. A price move is the reaction to any news of the stock's
       own in the `quiet_days` before it that was reviewed, and a ripple that comes within so many
       days of an evaluation adds too little.
    """
    day, detail, evaluated = pl.col("date"), pl.col("detail"), pl.col("last_evaluated_on")
    seen = evaluated.fill_null(calendar.shift(standing.day, -1))
    lasting = (
        stocks.filter(pl.col(column) > seen, applies).select(
            "code", date=column, detail=pl.lit(kind), change=pl.lit(None, pl.Float64)
        )
        for kind, column, applies in (
            ("results", "reported_on", pl.col("is_watched") | standing.is_free),
            ("disclosure", "disclosed_on", pl.lit(standing.is_free)),
        )
    )
    events = standing.events.lazy().select("code", "date", detail="kind", change="change")
    quiet_from = day.replace_strict(
        {each: calendar.shift(each, -quiet_days) for each in standing.events["date"].unique()},
        default=None,
        return_dtype=pl.Date,
    )
    reviewed = pl.when(day <= evaluated, detail != "ripple").then(day).max().over("code")
    is_repeat = (
        pl.when(detail == "price_move")
        .then(reviewed >= quiet_from)
        .when(detail == "ripple")
        .then(evaluated >= quiet_from)
    )
    is_first = detail.is_in([*_FIRST_NEWS, *DISCLOSURES])
    turn = pl.when(is_first).then(0).when(detail != "ripple").then(1).otherwise(2)
    size = pl.col("change").abs()
    # The selection knows a disclosure, and a watched stock's results, by the detail.
    is_owed = (detail == "results") & pl.col("is_watched")
    return (
        pl.concat([events, *lasting])
        .join(stocks, "code")
        .filter(day > evaluated.fill_null(date.min), ~is_repeat.fill_null(False))
        .with_columns(turn=turn, size=size.max().over("code", turn))
        .sort(
            ~is_owed,
            ~detail.is_in(DISCLOSURES),
            "turn",
            -size,
            detail == "disclosure",
            "detail",
            nulls_last=True,
        )
        .unique("code", keep="first")
        .collect(engine="in-memory")
    )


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
    disclosed = pl.col("disclosed_on")
    latest = (
        standing.disclosures.lazy()
        .filter(disclosed <= standing.day)
        .group_by("code")
        .agg(disclosed.max(), reported_on=pl.when("is_results").then(disclosed).max())
    )
    held = holds(standing.unsettled, standing.day, calendar, settings.max_failure_wait_days)
    return (
        standing.scores.lazy()
        .join(latest, "code", how="left")
        .join(standing.evaluations.lazy(), "code", how="left")
        # Yesterday's tier and due date say nothing about an evaluation that is newer, or expired.
        .join(
            standing.tiers.lazy().select("code", "last_evaluated_on", "tier", "next_due_on"),
            ["code", "last_evaluated_on"],
            how="left",
        )
        .join(waited.select("code", "waiting_since"), "code", how="left")
        .join(held, "code", how="left")
        .with_columns(is_watched=pl.col("code").is_in(list(standing.watchlist)))
        .with_columns(
            held=pl.when(is_eligible).then("held").otherwise(pl.lit("filtered")),
            waiting_since=pl.when(pl.col("last_evaluated_on").is_null()).then(
                pl.coalesce("waiting_since", pl.when(is_eligible).then(standing.day))
            ),
        )
    )


def holds(
    unsettled: pl.DataFrame, day: date, calendar: TradingCalendar, longest_wait: int
) -> pl.LazyFrame:
    """Stocks with a request out, and those waiting `2^k` days after `k` failed nights."""
    found: list[tuple[str, str, date | None]] = []
    for code, attempts in unsettled.rows_by_key("code", named=True).items():
        if any(attempt["status"] == "submitted" for attempt in attempts):
            found.append((code, "request_out", None))
            continue
        last_failure = max(attempt["date"] for attempt in attempts)
        until = calendar.shift(last_failure, min(2 ** len(attempts), longest_wait))
        if day < until:
            found.append((code, "failed", until))
    schema = {name: QUEUE_COLUMNS[name] for name in ("code", "held", "held_until")}
    return pl.LazyFrame(found, schema, orient="row")
