"""Stored tripwires, and the days on which they fired."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple

from meigara.storage import reused_codes
from meigara.storage.store import Store

Status = Literal["given", "set", "unreadable", "uses_price", "not_false"]

_COLUMNS = "id, date, code, thesis, track, text, formula, status, fired_on, cleared_on, figures"
_WITH_LAST_FIRING = f"""SELECT {_COLUMNS} FROM tripwires {{index}}
    LEFT JOIN tripwire_firings ON tripwire = id AND fired_on = (
        SELECT max(fired_on) FROM tripwire_firings WHERE tripwire = id AND fired_on <= :day)
    WHERE market = :market AND status IN ('given', 'set') AND ends_on >= :day
      AND (thesis IS NOT NULL OR track = :track AND date <= :day)"""
_FIRED = """tripwire_firings CROSS JOIN tripwires ON tripwire = id
    WHERE fired_on > :after AND fired_on <= :day AND market = :market
      AND coalesce(track, :track) = :track"""


class Tripwire(NamedTuple):
    """A sentence and a formula, with its last firing. A user's has a `thesis`, a model's a `track`.

    `figures` are those of the day on which it fired, each with its `name`, `unit` and `value`.
    """

    id: int
    given_on: date
    code: str
    thesis: int | None
    track: str | None
    text: str
    formula: str
    status: Status
    fired_on: date | None
    cleared_on: date | None
    figures: Sequence[Mapping[str, Any]] | None

    def is_true(self, day: date) -> bool:
        """Whether it had fired by a day, and was not yet false again."""
        return self.fired_on is not None and day < (self.cleared_on or date.max)


def give(
    store: Store,
    market: str,
    track: str,
    given: Mapping[str, Iterable[tuple[str, str]]],
    *,
    day: date,
    expires_on: date,
) -> None:
    """Store each stock's texts and formulas, unchecked, in place of its last evaluation's."""
    theirs = """market = :market AND track = :track AND ends_on > :day
                AND code IN (SELECT value FROM json_each(:codes))"""
    asked = {"market": market, "track": track, "day": day, "codes": list(given)}
    store.database.execute(
        f"UPDATE tripwires SET ends_on = :day WHERE {theirs} AND date < :day", **asked
    )
    # A reply may arrive after that of a later day.
    query = f"SELECT code, min(date) FROM tripwires WHERE {theirs} AND date > :day GROUP BY code"
    later = {row[0]: row[1] for row in store.database.rows(query, **asked)}
    common = {"market": market, "track": track, "date": day, "status": "given"}
    rows = (
        common
        | {"code": code, "text": text, "formula": formula, "ends_on": later.get(code, expires_on)}
        for code, each in given.items()
        for text, formula in each
    )
    store.database.insert("tripwires", rows)


def to_check(
    store: Store, market: str, track: str, day: date, changed: Collection[str] | None
) -> list[Tripwire]:
    """Those in force on a day. With `changed`, the steady ones of other stocks are left out."""
    query = _WITH_LAST_FIRING.format(index="")
    if changed is not None:
        query = f"""{_WITH_LAST_FIRING.format(index="INDEXED BY tripwires_by_code")}
                AND is_steady AND code IN (SELECT value FROM json_each(:codes))
            UNION ALL {query} AND NOT is_steady"""
    return _read(store, query, market, track, day, codes=json.dumps(list(changed or ())))


def of_stock(store: Store, market: str, track: str, day: date, code: str) -> list[Tripwire]:
    """Those of a stock's theses, and of its evaluation as it stood after the day's night."""
    query = f"{_WITH_LAST_FIRING.format(index='')} AND code = :code AND status = 'set'"
    query += " AND (thesis IS NOT NULL OR ends_on > :day)"
    return _read(store, query, market, track, day, code=code)


def fired(store: Store, market: str, track: str, after: date, day: date) -> list[Tripwire]:
    """Those that fired after one day and up to another, the user's own first."""
    found = _read(store, f"SELECT {_COLUMNS} FROM {_FIRED}", market, track, day, after=after)
    return sorted(found, key=lambda each: each.thesis is None)


def firings(
    store: Store, market: str, track: str, first: date, day: date
) -> list[tuple[date, str]]:
    """The day and code alone of those that `fired`, from `first` on."""
    query = f"SELECT fired_on, code, date FROM {_FIRED}"
    asked = {"market": market, "track": track, "after": first - timedelta(1), "day": day}
    rows = store.database.rows(query, **asked)
    began = reused_codes.beginnings(store, market, day) if rows else {}
    return [(fired_on, code) for fired_on, code, on in rows if on >= began.get(code, date.min)]


def settle(store: Store, verdicts: Iterable[tuple[Tripwire, Status, bool]]) -> None:
    """Set or drop tripwires that were given. Each comes with its status and `is_steady`."""
    store.database.execute_many(
        "UPDATE tripwires SET status = :status, is_steady = :is_steady WHERE id = :id",
        (
            {"id": tripwire.id, "status": status, "is_steady": int(is_steady)}
            for tripwire, status, is_steady in verdicts
        ),
    )


def fire(store: Store, tripwire: Tripwire, day: date, figures: list[dict[str, Any]]) -> None:
    """Record that it turned true. A clearing by an earlier run of the same day is undone."""
    row = {"tripwire": tripwire.id, "fired_on": day, "figures": figures}
    if tripwire.cleared_on == day:
        row |= {"fired_on": tripwire.fired_on, "figures": tripwire.figures}
    store.database.insert("tripwire_firings", [row], "REPLACE")


def clear(store: Store, tripwire: Tripwire, day: date) -> None:
    """Record that it is false again. A firing by an earlier run of the same day is undone."""
    change = "UPDATE tripwire_firings SET cleared_on = :day"
    if tripwire.fired_on == day:
        change = "DELETE FROM tripwire_firings"
    store.database.execute(
        f"{change} WHERE tripwire = :id AND fired_on = :fired_on",
        id=tripwire.id,
        fired_on=tripwire.fired_on,
        day=day,
    )


def _read(
    store: Store, query: str, market: str, track: str, day: date, **more: object
) -> list[Tripwire]:
    rows = store.database.rows(f"{query} ORDER BY id", market=market, track=track, day=day, **more)
    began = reused_codes.beginnings(store, market, day) if rows else {}
    return [Tripwire(*row) for row in rows if row["date"] >= began.get(row["code"], date.min)]
