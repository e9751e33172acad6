"""Read model: where every listed stock stands on a day, and how it got there."""

from dataclasses import dataclass, fields
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from meigara.evaluation.standing import Origin
from meigara.learning.tables import PARTS
from meigara.pages.stored_day import StoredDay
from meigara.render.names import display_name
from meigara.render.numbers import round_to_sum
from meigara.screening.definitions import ratio
from meigara.screening.filters import HardFilter, hard_filters
from meigara.settings.evaluator import Track
from meigara.settings.markets import MarketId, Weights
from meigara.settings.report import Language
from meigara.settings.screening import PILLARS


class Move(NamedTuple):
    """A change in `total` by part. Each is `weight × score` now, less the same before.

    So the parts sum to the change even where the weights have changed in between.
    """

    business: float
    value: float
    momentum: float

    @property
    def total(self) -> float:
        return sum(self)

    def rounded(self) -> "Move":
        """The same in hundredths that still add up."""
        return Move(*round_to_sum(self))


class FailedFilter(NamedTuple):
    """A hard filter that a stock fails, by its `fail_reason`, with the value and the limit."""

    reason: str
    value: float | None
    limit: float


class Wait(NamedTuple):
    """A stock's place in one of the four lines once the night is over, or what holds it."""

    line: str
    place: int | None
    length: int
    held: str | None
    held_until: date | None


@dataclass(slots=True)
class Stock:
    """A listed stock on one day. A field that ends in `_before` is of the day compared with.

    `total` needs a valid evaluation; `rank` and `tier` need a pass of the filters as well.
    `quant_rank` is by `quant_score` among those that pass. `newcomers_above` counts the
    better-ranked stocks that had no rank before. PER and PBR are None unless positive.
    `origin` says whether its business score is of today's rubric and prompts, older, or imported.
    """

    code: str
    name: str
    name_en: str | None
    sector: str | None
    is_watched: bool
    close: float | None
    lot_cost: float | None
    market_cap: float | None
    per: float | None
    forecast_per: float | None
    pbr: float | None
    earnings_yield: float | None
    forecast_earnings_yield: float | None
    book_to_price: float | None
    dividend_yield: float | None
    forecast_dividend_yield: float | None
    quant_score: float | None
    quality_score: float | None
    growth_score: float | None
    stability_score: float | None
    value_score: float | None
    momentum_score: float | None
    business_score: float | None
    quant_rank: int | None
    total: float | None
    rank: int | None
    tier: int | None
    candidate_tier: int | None
    candidate_days: int | None
    last_evaluated_on: date | None
    origin: Origin | None
    next_due_on: date | None
    rank_before: int | None
    tier_before: int | None
    passed_before: bool | None
    is_newly_evaluated: bool
    newcomers_above: int
    doubts: str | None
    move: Move | None
    failed_filters: list[FailedFilter]
    waits: list[Wait]

    @property
    def passes(self) -> bool:
        return self.quant_rank is not None

    @property
    def places_gained(self) -> int | None:
        return self.rank_before - self.rank if self.rank and self.rank_before else None

    def name_in(self, language: Language) -> str:
        return display_name(self.name, self.name_en, language)


@dataclass(frozen=True)
class Ranking:
    """A day's stocks: the ranked ones, then the others that pass, then the rest by quant score.

    Where a model has ranked nothing yet, `rules_until` is the last day that `rules` ranked.
    `redefined` names the parts of the total that the day compared with scored in another way.
    """

    market: MarketId
    day: date
    track: Track
    ranked_by: str | None
    weights: Weights | None
    compared_with: date | None
    weights_before: Weights | None
    stocks: list[Stock]
    rules_until: date | None = None
    redefined: tuple[str, ...] = ()

    @cached_property
    def by_code(self) -> dict[str, Stock]:
        return {stock.code: stock for stock in self.stocks}

    @cached_property
    def ranked(self) -> list[Stock]:
        return [stock for stock in self.stocks if stock.rank]

    @cached_property
    def passing(self) -> list[Stock]:
        return [stock for stock in self.stocks if stock.passes]

    @property
    def leaders(self) -> list[Stock]:
        """The ranking by total, or by quant score where no stock has a rank."""
        return self.ranked or self.passing


def read_ranking(today: StoredDay, since: StoredDay | None = None) -> Ranking:
    """The day's ranking, with moves since an earlier day: by default, the one before."""
    before = since or today.previous
    if before and before.run.track != today.run.track:
        before = None  # tracks never mix
    rows = _with_changes(_standings(today), today, before)
    awaits_model = today.run.track == "model" and not rows["rank"].count()
    on_rules = today.ranked_before("rules") if awaits_model else []
    return Ranking(
        market=today.market.id,
        day=today.day,
        track=today.run.track,
        ranked_by=today.run.ranked_by,
        weights=today.run.weights,
        compared_with=before.day if before else None,
        weights_before=before.run.weights if before else None,
        stocks=_stocks(rows, today),
        rules_until=on_rules[-1].date if on_rules else None,
        redefined=_redefined(today, before) if before else (),
    )


def _stocks(rows: pl.DataFrame, today: StoredDay) -> list[Stock]:
    filters, waits = hard_filters(today.scored_by.filters), _waits(today.queue)
    failing = rows.drop_nulls("fail_reason").select(
        "code", "fail_reason", *(each.column for each in filters)
    )
    failed = {row["code"]: _failed_filters(row, filters) for row in failing.to_dicts()}
    moves = rows.select("code", *(f"{part}_move" for part in PARTS)).drop_nulls()
    moved = {code: Move(*parts) for code, *parts in moves.rows()}
    codes = rows["code"].to_list()
    stored = [rows[each.name].to_list() for each in fields(Stock) if each.name in rows]
    failures, places = ([each.get(code, []) for code in codes] for each in (failed, waits))
    # By position, for speed. The last three fields are no columns.
    return list(map(Stock, *stored, map(moved.get, codes), failures, places))


def _redefined(today: StoredDay, before: StoredDay) -> tuple[str, ...]:
    if not (today.run.ranked_by and before.run.ranked_by):
        return ()
    now, then = today.totals_scored_by, before.totals_scored_by
    return tuple(part for part in PARTS if part in PILLARS and not now.scores_alike(then, part))


def _standings(today: StoredDay) -> pl.DataFrame:
    """Scores beside tiers. A total shows the parts that it was made from, even after a rescore."""
    english = today.listed.select("code", "name_en")
    passes = pl.col("hard_pass").eq_missing(1)
    return (
        today.scores.join(today.tiers, "code", how="full", coalesce=True, suffix="_in_total")
        .join(english, "code", how="left")
        .join(today.origins, "code", how="left")
        .sort(~passes, -pl.col("quant_score"), "code", nulls_last=True)
        .with_columns(
            pl.col("name").fill_null(""),
            value_score=pl.coalesce("value_score_in_total", "value_score"),
            momentum_score=pl.coalesce("momentum_score_in_total", "momentum_score"),
            quant_rank=pl.when(passes).then(passes.cum_sum()),
            is_watched=pl.col("code").is_in(today.watched),
            lot_cost=pl.col("close") * today.market.settings.lot_size,
            per=ratio(pl.lit(1), "earnings_yield"),
            forecast_per=ratio(pl.lit(1), "forecast_earnings_yield"),
            pbr=ratio(pl.lit(1), "book_to_price"),
        )
        .sort("rank", nulls_last=True, maintain_order=True)
    )


def _with_changes(rows: pl.DataFrame, today: StoredDay, before: StoredDay | None) -> pl.DataFrame:
    scores, tiers = (before.scores, before.tiers) if before else (today.scores[:0], today.tiers[:0])
    earlier = scores.select("code", passed=pl.col("hard_pass") == 1).join(
        tiers, "code", how="full", coalesce=True
    )
    earlier = earlier.select("code", pl.exclude("code").name.suffix("_before"))
    evaluated = pl.col("last_evaluated_on")
    is_new = evaluated.ne_missing(pl.col("last_evaluated_on_before") if before else evaluated)
    return (
        rows.join(earlier, "code", how="left", maintain_order="left")
        .with_columns(
            (_points(part, today) - _points(part, before, "_before")).alias(f"{part}_move")
            for part in PARTS
        )
        .with_columns(
            is_newly_evaluated=evaluated.is_not_null() & (is_new | (evaluated == today.day)),
            newcomers_above=pl.col("rank_before").is_null().cum_sum().shift(fill_value=0),
        )
    )


def _points(part: str, day: StoredDay | None, suffix: str = "") -> pl.Expr:
    """What a part adds to a day's totals."""
    weight = getattr(day.run, f"weight_{part}") if day else None
    return pl.lit(weight, pl.Float64) * pl.col(f"{part}_score{suffix}")


def _failed_filters(row: dict[str, Any], filters: list[HardFilter]) -> list[FailedFilter]:
    """The filters that a row fails. Assumed limits may be wrong, so its stored reason leads.

    One fault leaves other figures unknown, as a halt does the price. Those are no further reasons.
    """
    failures = [
        FailedFilter(reason, row[each.column], each.limit)
        for each in filters
        if (reason := each.failure(row[each.column]))
        and (row[each.column] is not None or reason == row["fail_reason"])
    ]
    if row["fail_reason"] not in [failure.reason for failure in failures]:
        return [FailedFilter(row["fail_reason"], None, 0)]
    return failures


def _waits(queue: pl.DataFrame) -> dict[str, list[Wait]]:
    waits: dict[str, list[Wait]] = {}
    for code, *wait in queue.select("code", *Wait._fields).iter_rows():
        waits.setdefault(code, []).append(Wait(*wait))
    return waits
