"""The stocks that the user follows."""

from collections.abc import Iterable
from datetime import date

from meigara import clock
from meigara.portfolio import holdings
from meigara.storage.store import Store


def codes(store: Store, market: str) -> list[str]:
    """The watched codes, in order."""
    query = "SELECT code FROM watchlist WHERE market = :market ORDER BY code"
    return [row["code"] for row in store.database.rows(query, market=market)]


def with_holdings(store: Store, market: str, day: date) -> list[str]:
    """The codes that count as watched on a day: today's watchlist, and what was held then."""
    return sorted({*codes(store, market), *holdings.codes(store, market, day)})


def add(store: Store, market: str, codes: Iterable[str]) -> None:
    """Watch stocks. One that is already watched keeps its date."""
    rows = ({"market": market, "date": clock.now().date(), "code": code} for code in codes)
    store.database.insert("watchlist", rows, "INSERT OR IGNORE")


def remove(store: Store, market: str, codes: Iterable[str]) -> None:
    """Stop watching stocks."""
    store.database.execute(
        """DELETE FROM watchlist
           WHERE market = :market AND code IN (SELECT value FROM json_each(:codes))""",
        market=market,
        codes=list(codes),
    )
