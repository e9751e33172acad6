"""Who a first pass has yet to evaluate."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.evaluation import standing
from meigara.evaluation.results import IMPORTED
from meigara.market.history import MarketHistory
from meigara.portfolio import watchlist
from meigara.rotation import selections
from meigara.rotation.queue import holds
from meigara.screening.tables import QUANT_SCORES
from meigara.storage import reused_codes
from meigara.storage.access import MarketContext

# Asking again would be billed, or be in vain. After any other failure it is worth another try.
_LASTING_FAILURES = ("invalid", "refusal", "no_data")


@dataclass(frozen=True)
class Waiting:
    """The passing and watched stocks of a day, each in one group.

    Attributes
    ----------
    codes
        Those to evaluate, watched ones first and then by quant score. `renewals` of them have an
        evaluation that is older or imported.
    current
        How many have one under today's rubric and prompts.
    out
        How many have a request out, or are chosen by a later night that has yet to be resumed.
    failed
        How many wait after a failure, as they would for a night.
    without_figures
        How many have no statements, or none that gave a figure to judge.
    on_the_day
        How many have an older one of this very day, which leaves no room for a second.
    """

    codes: list[str]
    renewals: int
    current: int
    out: int
    failed: int
    without_figures: int
    on_the_day: int


def waiting_on(context: MarketContext, day: date, history: MarketHistory) -> Waiting:
    """Sort the stocks of a day whose scores are stored or staged."""
    store, market, track = context.store, context.market.id, context.track
    is_watched = pl.col("code").is_in(watchlist.with_holdings(store, market, day))
    left = (
        store.daily.read(QUANT_SCORES, market, day, columns=("code", "hard_pass", "quant_score"))
        .filter((pl.col("hard_pass") == 1) | is_watched)
        .sort(~is_watched, -pl.col("quant_score"), "code", nulls_last=True)["code"]
    )

    def set_aside(codes: Iterable[str]) -> int:
        nonlocal left
        before, left = len(left), left.filter(~left.is_in(list(codes)))
        return before - len(left)

    newest = _newest(context, day)
    unsettled = [
        each
        for each in selections.unsettled(store, market, track, before=date.max)
        if each.status == "submitted" or each.cause in _LASTING_FAILURES
    ]
    longest_wait = context.settings.rotation.max_failure_wait_days
    held = holds(unsettled, day, context.market.calendar, longest_wait)
    out = [code for code, hold in held.items() if hold.why == "request_out"]
    no_statements = left.filter(~left.is_in(history.statements["code"].implode()))
    too_few = [each.code for each in unsettled if each.cause == "no_data" and each.code in held]
    made_today = newest.filter(pl.col("date") >= day, pl.col("origin") != IMPORTED)
    chosen_later = store.database.frame(
        "selections",
        "WHERE market = :market AND track = :track AND date > :day AND status = 'pending'",
        columns=("code",),
        market=market,
        track=track,
        day=day,
    )["code"]
    groups = {
        "current": set_aside(newest.filter(origin="current")["code"]),
        "out": set_aside([*out, *chosen_later]),
        "without_figures": set_aside([*no_statements, *too_few]),
        "failed": set_aside(held),
        "on_the_day": set_aside(made_today["code"]),
    }
    return Waiting(left.to_list(), int(left.is_in(newest["code"].implode()).sum()), **groups)


def _newest(context: MarketContext, day: date) -> pl.DataFrame:
    """`code, date, origin` of each stock's newest evaluation, also one that no night has seen."""
    store, market, track = context.store, context.market.id, context.track
    rows = store.database.frame(
        "evaluations",
        """WHERE market = :market AND track = :track AND expires_on > :day
           GROUP BY code HAVING max(date) IS NOT NULL""",
        columns=("code", "date", "backend", "prompt_version"),
        market=market,
        track=track,
        day=day,
    )
    home, settings = context.workspace.home, context.settings.evaluator
    origin = standing.origin(standing.current_version(home, settings, market, track))
    return reused_codes.without_former(rows, store, market, day).with_columns(origin=origin)
