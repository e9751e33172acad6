"""Keeping the user's theses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from meigara import clock
from meigara.errors import InputError
from meigara.portfolio.theses import tripwires
from meigara.portfolio.theses.tripwires import Tripwire
from meigara.screening.formulas.formula import parse
from meigara.screening.formulas.own_metrics import own_formulas
from meigara.storage.access import MarketContext
from meigara.storage.store import Store

MAX_TEXT = 2000


@dataclass(frozen=True)
class Thesis:
    """A reason for owning or following a stock, and what would break it."""

    id: int
    date: date
    code: str
    text: str
    tripwires: Sequence[Tripwire]


def add(context: MarketContext, code: str, text: str, unless: Sequence[str]) -> int:
    """Store a thesis, and return its number. Nothing is stored if a formula is at fault."""
    text = " ".join(text.split())
    if not 0 < len(text) <= MAX_TEXT:
        raise InputError(f"A thesis needs a text of 1 to {MAX_TEXT:,} characters.")
    own = own_formulas(context.settings)
    formulas = dict.fromkeys(parse(each, "truth", own).text for each in unless)
    today = context.market.calendar.local_date(clock.now())
    thesis = {"market": context.market.id, "date": today, "code": code, "text": text}
    return _insert(context.store, thesis, formulas)


def copy(source: Store, target: Store, market: str) -> None:
    """Give a store that has no theses in a market those of another, as yet unchecked."""
    mine = "FROM theses WHERE market = :market ORDER BY id"
    if target.database.rows(f"SELECT 1 {mine}", market=market):
        return
    for row in source.database.rows(f"SELECT * {mine}", market=market):
        thesis, query = dict(row), "SELECT formula FROM tripwires WHERE thesis = :id ORDER BY id"
        formulas = source.database.rows(query, id=thesis.pop("id"))
        _insert(target, thesis, (formula for (formula,) in formulas))


def remove(store: Store, numbers: Sequence[int]) -> None:
    """Delete theses, with their tripwires. If any number is unknown, none is deleted."""
    with store.database.transaction():
        for number in dict.fromkeys(numbers):
            if not store.database.execute("DELETE FROM theses WHERE id = :id", id=number):
                raise InputError(f"There is no thesis {number}. `meigara thesis list` shows them.")


def texts(store: Store) -> set[str]:
    """What the theses of all markets say."""
    return {row["text"] for row in store.database.rows("SELECT text FROM theses")}


def read(context: MarketContext, day: date, code: str | None = None) -> list[Thesis]:
    """The theses of a market, or of one stock, with their tripwires as they stood on a day."""
    store, market = context.store, context.market.id
    rows = store.database.rows(
        """SELECT id, date, code, text FROM theses
           WHERE market = :market AND code = coalesce(:code, code) ORDER BY code, id""",
        market=market,
        code=code,
    )

    def of(thesis: int, stock: str) -> list[Tripwire]:
        found = tripwires.of_stock(store, market, context.track, day, stock)
        return [each for each in found if each.thesis == thesis]

    return [Thesis(**row, tripwires=of(row["id"], row["code"])) for row in rows]


def _insert(store: Store, thesis: Mapping[str, object], formulas: Iterable[str]) -> int:
    with store.database.transaction():
        store.database.insert("theses", [thesis])
        number: int = store.database.value("SELECT max(id) FROM theses")
        common = {**thesis, "thesis": number, "status": "set", "ends_on": date.max}
        store.database.insert("tripwires", (common | {"formula": each} for each in formulas))
    return number
