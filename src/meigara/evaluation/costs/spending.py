"""What the ledger says about a night, or a calendar month in UTC. All money is in US dollars."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from meigara import clock
from meigara.evaluation.costs.ledger import COUNTS, month_start
from meigara.market.exchange import Market
from meigara.settings import Settings
from meigara.settings.markets import MARKET_IDS
from meigara.storage.runs import Run
from meigara.storage.store import Store

_IN_MONTH = "requested_at >= :start AND requested_at < :end"
_SUMS = ", ".join(f"coalesce(sum({name}), 0) AS {name}" for name in COUNTS)
_HEAVIEST_SHOWN = 5
_FORECAST_FROM_NIGHTS = 10
_IDLE_AFTER = timedelta(days=14)


@dataclass(frozen=True)
class Tally:
    """Some requests added up under a name.

    `assumed_usd` is the part of `cost_usd` that is a reservation, because no usage came back.
    """

    name: str
    requests: int
    failed: int
    cost_usd: float
    assumed_usd: float
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    searches: int

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    @property
    def cache_hit_rate(self) -> float | None:
        """The share of all input tokens that were read from the cache."""
        return self.cache_read_tokens / self.prompt_tokens if self.prompt_tokens else None


@dataclass(frozen=True)
class Spending:
    """A month's spending. `by_day` is named by account, as in `jp 2026-02-13`, oldest first.

    The other lists have the dearest first. `forecast_usd` is None for any month but the clock's,
    and does not allow for the cap.
    """

    month: date
    cap_usd: float
    forecast_usd: float | None
    total: Tally
    by_day: list[Tally]
    by_role: list[Tally]
    by_model: list[Tally]
    heaviest: list[Tally]

    @property
    def left_usd(self) -> float:
        return max(0.0, self.cap_usd - self.total.cost_usd)


def read_spending(store: Store, settings: Settings, month: date | None = None) -> Spending:
    """The workspace's spending in the month that holds `month`, or else in the clock's."""
    start = datetime(month.year, month.month, 1, tzinfo=UTC) if month else month_start()
    end = (start + timedelta(days=31)).replace(day=1)
    # As for the cap, a request that is dated in the future counts in the present month.
    until = datetime.max.replace(tzinfo=UTC) if start == month_start() else end

    def tallies(name: str, rest: str) -> list[Tally]:
        return _tallies(store, name, f"{_IN_MONTH} {rest}", start=start, end=until)

    (total,) = tallies("''", "")
    dearest = "ORDER BY total(cost_usd) DESC, name"
    markets = (Market(market, settings.markets[market]) for market in MARKET_IDS)
    to_come = sum(_still_to_come(store, market, end) for market in markets)
    to_come *= settings.evaluator.track == "model"
    return Spending(
        month=start.date(),
        cap_usd=settings.evaluator.budget.monthly_usd,
        forecast_usd=total.cost_usd + to_come if start == month_start() else None,
        total=total,
        by_day=tallies("account", "GROUP BY account ORDER BY min(id)"),
        by_role=tallies("role", f"GROUP BY role {dearest}"),
        by_model=tallies("model", f"GROUP BY model {dearest}"),
        heaviest=tallies(
            "substr(date, 6) || ' ' || code || ' ' || role",
            f"GROUP BY id {dearest} LIMIT {_HEAVIEST_SHOWN}",
        ),
    )


def of_account(store: Store, account: str) -> Tally:
    """All that one account has spent, in whatever month."""
    return _tallies(store, ":account", "account = :account", account=account)[0]


def _tallies(store: Store, name: str, clause: str, **parameters: object) -> list[Tally]:
    rows = store.database.rows(
        f"""SELECT {name} AS name, count(*) AS requests, total(cost_usd) AS cost_usd, {_SUMS},
                   count(*) FILTER (WHERE message IS NOT NULL) AS failed,
                   total(cost_usd) FILTER (WHERE output_tokens IS NULL) AS assumed_usd
            FROM llm_calls WHERE {clause}""",
        **parameters,
    )
    return [Tally(**row) for row in rows]


def _still_to_come(store: Store, market: Market, end: datetime) -> float:
    """The mean cost of the market's latest nights, for each session not yet paid for by `end`."""
    now, calendar = clock.now(), market.calendar
    nights = store.database.rows(
        f"""SELECT date, total(cost_usd) AS usd FROM llm_calls
            WHERE requested_at >= :since AND account = :market || ' ' || date
            GROUP BY date ORDER BY date DESC LIMIT {_FORECAST_FROM_NIGHTS}""",
        since=now - _IDLE_AFTER,
        market=market.id,
    )
    if not nights:
        return 0.0
    first = max(calendar.latest_closed(now), calendar.shift(nights[0]["date"], 1))
    sessions = sum(calendar.closes_at(day) < end for day in calendar.days(first, end.date()))
    mean: float = sum(night["usd"] for night in nights) / len(nights)
    return mean * sessions


def spent_on(store: Store, run: Run) -> tuple[float, float]:
    """Dollars spent on a run, and by the workspace in that calendar month up to the run.

    What later runs spend is left out, so that a day's report reads the same whenever it is made.
    """
    calls = store.database.rows(
        "SELECT cost_usd, requested_at FROM llm_calls WHERE account = :account",
        account=f"{run.market} {run.date}",
    )
    until = max([run.started_at, *(call["requested_at"] for call in calls)])
    month = store.database.value(
        """SELECT total(cost_usd) FROM llm_calls WHERE requested_at BETWEEN :start AND :until
           AND (requested_at < :until OR (market = :market AND date <= :day))""",
        start=datetime(until.year, until.month, 1, tzinfo=UTC),
        until=until,
        market=run.market,
        day=run.date,
    )
    return math.fsum(call["cost_usd"] for call in calls), month


def of_night(store: Store, market: str, day: date) -> list[dict[str, Any]]:
    """A day's model requests, summed by role and model, and then over all."""
    sums = """count(*) AS requests, sum(input_tokens) AS input_tokens,
              sum(cache_read_tokens) AS cache_read_tokens, sum(output_tokens) AS output_tokens,
              sum(searches) AS searches, round(total(cost_usd), 4) AS cost_usd
              FROM llm_calls WHERE account = :account"""
    query = f"SELECT role, model, {sums} GROUP BY role, model UNION ALL SELECT 'all', '', {sums}"
    return list(map(dict, store.database.rows(query, account=f"{market} {day}")))
