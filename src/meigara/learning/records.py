"""Which days have matured, and the learned weights."""

from collections.abc import Collection, Iterable
from datetime import date
from itertools import chain
from typing import Literal, get_args

import polars as pl

from meigara import clock
from meigara.learning.breaks import Break, scoring_breaks
from meigara.learning.fixed_share import Learner, Lesson
from meigara.learning.headline import HEADLINE_DAYS, Headline
from meigara.learning.periods import Sampling
from meigara.learning.tables import LEARNING_HORIZON, PARTS
from meigara.market.exchange import Market
from meigara.screening import run_settings
from meigara.settings import Settings
from meigara.settings.markets import MarketId, Weights
from meigara.storage.store import Store


def days_without_outcomes(
    store: Store, market: str, horizon: int, running: Iterable[date]
) -> list[date]:
    """The completed days, and those `running` now, that have no outcomes yet. Oldest first."""
    rows = store.database.rows(
        """SELECT +date FROM runs WHERE market = :market AND status = 'completed'
           UNION SELECT value FROM json_each(:running)
           EXCEPT SELECT date FROM matured_days WHERE market = :market AND horizon = :horizon
           ORDER BY 1""",
        market=market,
        horizon=horizon,
        running=list(running),
    )
    return [date.fromisoformat(row[0]) for row in rows]


def add_matured(store: Store, market: str, horizon: int, counts: pl.DataFrame) -> None:
    """Record the days whose outcomes are staged. `counts` has the table's other columns."""
    days = counts.with_columns(market=pl.lit(market), horizon=horizon)
    store.database.insert("matured_days", days.iter_rows(named=True))
    if horizon == LEARNING_HORIZON:
        unlearned = days.select("market", "date", "written_on")
        store.database.insert("unlearned_days", unlearned.iter_rows(named=True))


def replace_matured(store: Store, market: str, horizon: int, counts: pl.DataFrame) -> None:
    """As `add_matured`, for recomputed days. The weights do not learn from them again."""
    days = counts.with_columns(market=pl.lit(market), horizon=horizon)
    store.database.insert("matured_days", days.iter_rows(named=True), "REPLACE")


def set_total_ics(
    store: Store, market: str, track: str, total: Literal["fixed", "learned"], ics: pl.DataFrame
) -> None:
    """Replace a total's measured IC on each `date` of `ics`."""
    for day, ic in ics.select("date", "ic").rows():
        store.database.execute(
            f"""UPDATE weights SET ic_{total} = :ic
                WHERE market = :market AND track = :track AND date = :day""",
            ic=ic,
            market=market,
            track=track,
            day=day,
        )


def add_recomputation(store: Store, market: str, day: date, first_day: date, returns: int) -> None:
    """Record, as of the completed `day`, that `returns` changed from `first_day` on."""
    row = {"market": market, "date": day, "first_day": first_day, "returns": returns}
    store.database.insert("recomputations", [row | {"recomputed_at": clock.now()}])


def recomputations(store: Store, market: str) -> pl.DataFrame:
    """`date, first_day, returns` of each time that outcomes were recomputed, oldest first."""
    clause, columns = "WHERE market = :market ORDER BY rowid", ("date", "first_day", "returns")
    return store.database.frame("recomputations", clause, columns=columns, market=market)


def matured(store: Store, market: str) -> pl.DataFrame:
    """The market's rows of `matured_days`, by horizon and date."""
    clause = "WHERE market = :market ORDER BY horizon, date"
    return store.database.frame("matured_days", clause, market=market)


def take_unlearned(store: Store, market: str, day: date) -> list[date]:
    """The days that had matured by `day`, oldest first. Once committed, none is given again."""
    rows = store.database.rows(
        "DELETE FROM unlearned_days WHERE market = :market AND written_on <= :day RETURNING +date",
        market=market,
        day=day,
    )
    return sorted(date.fromisoformat(row[0]) for row in rows)


def learner_on(store: Store, market: str, track: str, day: date) -> Learner | None:
    """The weights after the updates applied by `day`, or None before the first."""
    for row in store.database.rows(
        """SELECT * FROM weights WHERE market = :market AND track = :track AND applied_on <= :day
           ORDER BY date DESC LIMIT 1""",
        market=market,
        track=track,
        day=day,
    ):
        return Learner(Weights(**{part: row[part] for part in PARTS}), row["updates"], row["state"])
    return None


def add_update(
    store: Store, market: str, track: str, applied_on: date, lesson: Lesson, learner: Learner
) -> None:
    """Record a lesson, and the learner that came of it."""
    place = {"market": market, "date": lesson.day, "track": track, "applied_on": applied_on}
    ics = {f"ic_{name}": ic for name, ic in lesson.ics.items()}
    counts = {"sample_size": lesson.sample_size, "updates": learner.updates, "state": learner.state}
    store.database.insert("weights", [{**place, **dict(learner.weights), **ics, **counts}])


def updates(store: Store, market: str, track: str) -> pl.DataFrame:
    """The track's rows of `weights`, oldest first."""
    clause = "WHERE market = :market AND track = :track ORDER BY date"
    return store.database.frame("weights", clause, market=market, track=track)


def headline(store: Store, market: MarketId, track: str, day: date, settings: Settings) -> Headline:
    """The record as it stood on `day`. Its cost does not grow with the years."""
    calendar = Market(market, settings.markets[market]).calendar
    sampling = Sampling(calendar, LEARNING_HORIZON, settings.learning.min_periods)
    queries = (
        """SELECT date, iif(ranked_by = 'learned' AND runs.track = :track, ic_learned, ic_fixed)
           FROM weights JOIN runs USING (market, date)
           WHERE market = :market AND weights.track = :track AND applied_on <= :day""",
        """SELECT date, ic_quant FROM matured_days
           WHERE market = :market AND horizon = :horizon AND written_on <= :day
             AND ic_quant IS NOT NULL""",
    )
    asked = {"market": market, "track": track, "day": day, "horizon": LEARNING_HORIZON}
    latest = (
        store.database.rows(f"{query} ORDER BY date DESC LIMIT {HEADLINE_DAYS}", **asked)
        for query in queries
    )
    ics, quant_ics = ({row[0]: row[1] for row in rows} for rows in latest)
    changes = changes_of_scoring(store, market, min(ics | quant_ics, default=day), day)
    changed_on = changes[-1].day if changes else None
    return Headline(sampling.estimate(ics), sampling.estimate(quant_ics), changed_on)


def changes_of_scoring(
    store: Store, market: str, first: date, last: date, reviewed: Collection[date] = ()
) -> list[Break]:
    """The breaks within a range, in the quant scores or in the totals, oldest first."""
    found = (
        scoring_breaks(run_settings.history(store, market, subject, first, last), reviewed)
        for subject in get_args(run_settings.Subject)
    )
    return sorted(dict.fromkeys(chain(*found)), key=lambda each: each.day)


def spent_usd(store: Store, market: str) -> float:
    """What the model calls of the market's nights have cost, failed ones included."""
    spent: float = store.database.value(
        """SELECT total(cost_usd) FROM public_llm_calls
           WHERE market = :market AND account LIKE market || ' ' || date || '%'""",
        market=market,
    )
    return spent


def imported_count(store: Store, market: str) -> int:
    """How many of the market's evaluations came from the user's files."""
    query = "SELECT count(*) FROM evaluations WHERE market = :market AND backend = 'imported'"
    return int(store.database.value(query, market=market))
