"""The closes and disclosures that the user has accepted, read through `AsOf.confirmed`."""

from datetime import date

import polars as pl

from meigara import clock
from meigara.errors import InputError
from meigara.render.wording import Wording
from meigara.screening.bars import suspect_closes
from meigara.screening.steps import load_market
from meigara.storage.access import MarketContext
from meigara.storage.store import Store


def confirm(context: MarketContext, code: str, day: date, words: Wording) -> str:
    """Accept what is in doubt of a stock's close and disclosures of one day, and say what that was.

    Accepting it again changes nothing.
    """
    data = load_market(context, [day])
    found = data.findings.filter(pl.col("kind") != "overdue", code=code, since=day)
    figures = found.remove(pl.col("period_end").is_null(), pl.col("row").is_null())
    closes = suspect_closes(data.bars).filter(code=code, date=day)
    doubted = {"close": closes.height or figures.height < found.height, "figures": figures.height}
    what = "_and_".join(name for name, count in doubted.items() if count)
    if not what and data.history.confirmed.filter(code=code, date=day).is_empty():
        raise InputError(words("confirm.nothing", code=code, day=day))
    add(context.store, context.market.id, code, day)
    return words.joined(
        words(f"confirm.{what or 'again'}", code=code, day=day), words("confirm.when")
    )


def withdraw(context: MarketContext, code: str, day: date, words: Wording) -> str:
    """Take a confirmation back, and say so."""
    if not context.store.database.execute(
        "DELETE FROM confirmations WHERE market = :market AND date = :day AND code = :code",
        market=context.market.id,
        day=day,
        code=code,
    ):
        raise InputError(words("confirm.never", code=code, day=day))
    return words.joined(words("confirm.withdrawn", code=code, day=day), words("confirm.when"))


def add(store: Store, market: str, code: str, day: date) -> None:
    """Record that a stock's close and disclosures of one day are accepted."""
    row = {"market": market, "date": day, "code": code, "confirmed_at": clock.now()}
    store.database.insert("confirmations", [row], "INSERT OR IGNORE")


def forget(store: Store, market: str, code: str | None) -> None:
    """Take back every confirmation of a market, or of one of its stocks."""
    store.database.execute(
        "DELETE FROM confirmations WHERE market = :market AND code = coalesce(:code, code)",
        market=market,
        code=code,
    )
