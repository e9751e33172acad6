"""The closes and disclosures that the user has accepted, read through `AsOf.confirmed`."""

from datetime import date

from meigara import clock
from meigara.storage.store import Store


def add(store: Store, market: str, code: str, day: date) -> None:
    """Accept a stock's close and disclosures of one day."""
    row = {"market": market, "date": day, "code": code, "confirmed_at": clock.now()}
    store.database.insert("confirmations", [row], "INSERT OR IGNORE")


def remove(store: Store, market: str, code: str, day: date) -> bool:
    """Take a confirmation back, and say whether there was one."""
    return bool(
        store.database.execute(
            "DELETE FROM confirmations WHERE market = :market AND date = :day AND code = :code",
            market=market,
            day=day,
            code=code,
        )
    )


def forget(store: Store, market: str, code: str | None) -> None:
    """Take back every confirmation of a market, or of one of its stocks."""
    store.database.execute(
        "DELETE FROM confirmations WHERE market = :market AND code = coalesce(:code, code)",
        market=market,
        code=code,
    )
