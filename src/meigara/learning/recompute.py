"""Computing outcomes again after their prices were corrected. Nothing else ever changes one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from meigara.errors import InputError
from meigara.learning import records
from meigara.learning.ic import daily_ic
from meigara.learning.steps import TRACKS, outcomes_of, stage_outcomes, with_outcomes
from meigara.learning.tables import LEARNING_HORIZON, OUTCOMES, SHADOW_SCORES
from meigara.screening.steps import load_market
from meigara.settings.markets import MarketId
from meigara.sources.taking_back import agreed
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.store import Store
from meigara.workspace import Workspace

_DAYS_AT_ONCE = 120
# Adjusting for a later split moves a return in its last digits.
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Corrections:
    """The returns that differ from those of today's prices. Of them, `lost` no longer have one."""

    returns: int
    lost: int
    codes: list[str]
    first_day: date
    last_day: date


class UnchangedError(InputError):
    """There is nothing to recompute."""


def recompute_outcomes(
    workspace: Workspace, market: MarketId, ask: Callable[[Corrections], None]
) -> Path:
    """Replace the outcomes of each day on which a return differs, and record a break.

    The measured ICs follow. Scores, and the weights learned so far, stay as they were known.
    Returns the backup.
    """

    def context_of(store: Store) -> MarketContext:
        return MarketContext(workspace, store, workspace.market(market))

    return agreed(
        workspace,
        "recompute",
        lambda store: _corrections(context_of(store)),
        ask,
        lambda store, found: _replace(context_of(store), found),
    )


def _corrections(context: MarketContext) -> Corrections:
    found = [differing for _, _, differing in _afresh(context, date.min, date.max)]
    if not found:
        raise UnchangedError(f"No outcome of {context.market.id} differs from the stored prices.")
    rows = pl.concat(found).sort("date")
    codes, days = rows["code"].unique().sort().to_list(), rows["date"]
    return Corrections(rows.height, rows["stock_return"].null_count(), codes, days[0], days[-1])


def _replace(context: MarketContext, found: Corrections) -> None:
    store, market = context.store, context.market.id
    matured = records.matured(store, market)
    with store.database.transaction():
        for horizon, outcomes, _ in _afresh(context, found.first_day, found.last_day):
            written_on = dict(matured.filter(horizon=horizon).select("date", "written_on").rows())
            counts = stage_outcomes(context, outcomes, horizon, written_on)
            records.replace_matured(store, market, horizon, counts)
            if horizon == LEARNING_HORIZON:
                _measure_totals(context, outcomes["date"].unique().sort())
            store.daily.publish()
        latest = runs.latest_completed(store, market) or found.last_day
        records.add_recomputation(store, market, latest, found.first_day, found.returns)


def _afresh(
    context: MarketContext, first: date, last: date
) -> Iterator[tuple[int, pl.DataFrame, pl.DataFrame]]:
    """A horizon, the new outcomes of its days that changed, and those whose return differs.

    Prices that are gone are not corrected ones, so a day with no return left stays as it is.
    """
    matured = records.matured(context.store, context.market.id)
    matured = matured.filter(pl.col("date").is_between(first, last))
    calendar, new, old = context.market.calendar, pl.col("stock_return"), pl.col("stock_return_old")
    for days in matured.select("date").unique().sort("date").iter_slices(_DAYS_AT_ONCE):
        owed: dict[int, dict[date, date]] = {}
        for day, horizon in matured.join(days, "date").select("date", "horizon").rows():
            owed.setdefault(horizon, {})[day] = calendar.shift(day, horizon)
        span = days["date"][0], days["date"][-1]
        data = load_market(context, [span[0], max(max(ends.values()) for ends in owed.values())])
        if data.bars.is_empty():
            continue
        for horizon, outcomes in outcomes_of(context, data, owed):
            stored = context.store.daily.read(OUTCOMES, context.market.id, *span, part=horizon)
            differing = (
                outcomes.filter(new.count().over("date") > 0)
                .join(stored, ["date", "code"], suffix="_old")
                .filter((new.is_null() != old.is_null()) | ((new - old).abs() > _TOLERANCE))
                .select("date", "code", "stock_return")
            )
            if differing.height:
                changed = outcomes.join(differing, "date", "semi", maintain_order="left")
                yield horizon, changed, differing


def _measure_totals(context: MarketContext, days: pl.Series) -> None:
    """The nightly report and the gate quote the totals' stored ICs."""
    store, market = context.store, context.market.id
    for track in TRACKS:
        shadow = store.daily.read(SHADOW_SCORES, market, days[0], days[-1], part=track)
        rows = with_outcomes(context, shadow, LEARNING_HORIZON)
        for name in ("fixed", "learned"):
            ics = daily_ic(rows, [f"total_{name}"], min_stocks=2)
            records.set_total_ics(store, market, track, name, ics)
