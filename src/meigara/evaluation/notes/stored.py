"""The table of notes, and what the ledger knows of the attempts at them."""

from datetime import date
from functools import cache

from pydantic import TypeAdapter

from meigara.evaluation.notes.note import CompanyNote
from meigara.storage import reused_codes
from meigara.storage.store import Store


def add(store: Store, note: CompanyNote) -> None:
    """Keep a note."""
    store.database.insert("notes", [_notes().dump_python(note)])


def answering(store: Store, request_key: str) -> CompanyNote | None:
    """The note that was written from these very facts, for this question."""
    return next(iter(_where(store, "request_key = :key", key=request_key)), None)


def of_stock(store: Store, market: str, code: str, day: date) -> list[CompanyNote]:
    """A company's notes up to a day, the latest first. A reused code inherits none."""
    clause = "market = :market AND code = :code AND date <= :day ORDER BY date DESC, rowid DESC"
    if not (found := _where(store, clause, market=market, code=code, day=day)):
        return []
    begun = reused_codes.beginnings(store, market, day).get(code, date.min)
    return [note for note in found if note.date >= begun]


def of_night(store: Store, market: str, day: date) -> list[CompanyNote]:
    """The notes that a day's night wrote."""
    clause = "market = :market AND date = :day AND occasion IS NOT NULL ORDER BY rowid"
    return _where(store, clause, market=market, day=day)


def last_tried(store: Store, market: str, first: date) -> dict[str, date]:
    """The latest night from `first` on that paid for a note on each stock, with or without success.

    A request that a kill cut short still holds its reservation, and so counts.
    """
    rows = store.database.rows(
        """SELECT code, date FROM llm_calls
           WHERE account BETWEEN :market || ' ' || :first AND :market || ' 9'
             AND account = market || ' ' || date AND role = 'writer'
             AND (cost_usd > 0 OR output_tokens > 0 OR status = 'reserved') ORDER BY date""",
        market=market,
        first=first,
    )
    return {row["code"]: row["date"] for row in rows}


def spent_on_writing(store: Store, account: str) -> float:
    """What the writer has cost an account."""
    query = "SELECT total(cost_usd) FROM llm_calls WHERE account = :account AND role = 'writer'"
    return float(store.database.value(query, account=account))


def spent_on_stock(store: Store, account: str, code: str) -> float:
    """What one stock has cost an account, in any role."""
    query = "SELECT total(cost_usd) FROM llm_calls WHERE account = :account AND code = :code"
    return float(store.database.value(query, account=account, code=code))


def _where(store: Store, clause: str, **parameters: object) -> list[CompanyNote]:
    rows = store.database.rows(f"SELECT * FROM notes WHERE {clause}", **parameters)
    return [_notes().validate_python(dict(row)) for row in rows]


@cache
def _notes() -> TypeAdapter[CompanyNote]:
    """Built on first use, since most stocks and nights have no note."""
    return TypeAdapter(CompanyNote)
