"""Correcting the times that a clock which was ahead put on requests and evaluations."""

from collections.abc import Callable
from datetime import date, datetime

from meigara.storage.store import Store


def has_requests(store: Store, after: datetime) -> bool:
    """Whether any request was made or settled later than that."""
    query = "SELECT 1 FROM llm_calls WHERE requested_at > :after OR settled_at > :after"
    return store.database.value(query, after=after) is not None


def correct(store: Store, now: datetime, known_from: Callable[[str, date], date]) -> None:
    """Put each later time at `now`, the latest that it can truly have been.

    `known_from` gives that of a market's evaluation for a day, were it received now. An open
    batch gets the earliest time instead, its day, since it is looked for from then on.
    """
    database = store.database
    with database.transaction():
        for column in ("requested_at", "settled_at"):
            database.execute(f"UPDATE llm_calls SET {column} = :now WHERE {column} > :now", now=now)
        database.execute(
            """UPDATE open_batches SET submitted_at = date || 'T00:00:00.000000+00:00'
               WHERE submitted_at > :now""",
            now=now,
        )
        late = "track = 'model' AND backend != 'imported' AND received_at > :now"
        days = f"SELECT DISTINCT market, date FROM evaluations WHERE {late}"
        for market, day in database.rows(days, now=now):
            database.execute(
                f"""UPDATE evaluations SET received_at = :now, known_from = :known_from
                    WHERE market = :market AND date = :day AND {late}""",
                now=now,
                known_from=known_from(market, day),
                market=market,
                day=day,
            )
