"""Who was chosen each night, and what became of each choice."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date
from typing import Literal

import polars as pl

from meigara.rotation.rows import Attempt
from meigara.storage import reused_codes
from meigara.storage.store import Store

Status = Literal["pending", "submitted", "evaluated", "failed", "left_out"]
_DAY = "market = :market AND track = :track AND date = :day"
# The reason of the rows that `first-pass` adds to a day. They are no part of its night.
FIRST_PASS = "first_pass"


def of_day(
    store: Store, market: str, track: str, day: date, *, with_first_pass: bool = False
) -> pl.DataFrame:
    """The day's selection, by position."""
    return store.database.frame(
        "selections",
        f"WHERE {_DAY} AND reason != :without ORDER BY position",
        market=market,
        track=track,
        day=day,
        without="" if with_first_pass else FIRST_PASS,
    )


def statuses(store: Store, market: str, track: str, day: date) -> dict[str, Status]:
    """What has become of each stock of the night's selection, by position."""
    query = f"SELECT code, status FROM selections WHERE {_DAY} AND reason != :without"
    asked = {"market": market, "track": track, "day": day, "without": FIRST_PASS}
    rows = store.database.rows(f"{query} ORDER BY position", **asked)
    return {row["code"]: row["status"] for row in rows}


def still_to_evaluate(chosen: Mapping[str, Status]) -> list[str]:
    """The stocks among a night's `statuses` that are neither evaluated nor submitted."""
    return [code for code, status in chosen.items() if status not in ("evaluated", "submitted")]


def of_first_pass(store: Store, market: str, track: str, day: date) -> list[Attempt]:
    """The stocks that a first pass has taken on for the day."""
    query = f"SELECT code, date, status, cause FROM selections WHERE {_DAY} AND reason = :reason"
    rows = store.database.rows(query, market=market, track=track, day=day, reason=FIRST_PASS)
    return [Attempt(*row) for row in rows]


def add(
    store: Store, market: str, track: str, day: date, chosen: Iterable[Mapping[str, object]]
) -> None:
    """Store `code, reason, position, detail, percentile` rows, as pending if they have no status.

    A row takes the place of one that a first pass left for the stock without evaluating it.
    """
    place = {"market": market, "track": track, "date": day}
    store.database.insert("selections", ({**place, **row} for row in chosen), "REPLACE")


def settle(
    store: Store,
    market: str,
    track: str,
    day: date,
    code: str,
    status: Status,
    cause: str | None = None,
    message: str | None = None,
) -> None:
    """Record what became of a chosen stock.

    `failed` makes it wait before its next turn, `left_out` keeps its place, and `submitted` keeps
    it from being chosen again while its request is out.
    """
    store.database.execute(
        f"""UPDATE selections SET status = :status, cause = :cause, message = :message
            WHERE {_DAY} AND code = :code""",
        market=market,
        track=track,
        day=day,
        code=code,
        status=status,
        cause=cause,
        message=message,
    )


def mark_evaluated(
    store: Store, market: str, track: str, day: date, codes: Collection[str]
) -> None:
    """`settle` for all the stocks whose evaluations are being stored."""
    store.database.execute(
        f"""UPDATE selections SET status = 'evaluated', cause = NULL, message = NULL
            WHERE {_DAY} AND code IN (SELECT value FROM json_each(:codes))""",
        market=market,
        track=track,
        day=day,
        codes=list(codes),
    )


def unsettled(store: Store, market: str, track: str, before: date) -> list[Attempt]:
    """The requests still out, and the failures with no success since."""
    rows = store.database.rows(
        """SELECT code, date, status, cause FROM selections INDEXED BY selections_unsettled
           WHERE market = :market AND track = :track AND date < :before
             AND status IN ('submitted', 'failed')
             AND NOT EXISTS (
                 SELECT 1 FROM evaluations AS later
                 WHERE later.market = :market AND later.track = :track
                   AND later.code = selections.code
                   AND later.date >= selections.date AND later.date < :before)""",
        market=market,
        track=track,
        before=before,
    )
    began = reused_codes.beginnings(store, market, before) if rows else {}
    return [Attempt(*row) for row in rows if row["date"] >= began.get(row["code"], date.min)]
