"""Who was chosen each night, and what became of each choice."""

from datetime import date
from typing import Literal

import polars as pl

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


def add(store: Store, market: str, track: str, day: date, chosen: pl.DataFrame) -> None:
    """Store `code, reason, position, detail, percentile` rows, as pending if they have no status.

    A row takes the place of one that a first pass left for the stock without evaluating it.
    """
    place = {"market": market, "track": track, "date": day}
    rows = (place | row for row in chosen.iter_rows(named=True))
    store.database.insert("selections", rows, "REPLACE")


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


def unsettled(store: Store, market: str, track: str, before: date) -> pl.DataFrame:
    """`code, date, status, cause` of requests still out, and of failures with no success since."""
    rows = store.database.frame(
        "selections",
        """INDEXED BY selections_unsettled
           WHERE market = :market AND track = :track AND date < :before
             AND status IN ('submitted', 'failed')
             AND NOT EXISTS (
                 SELECT 1 FROM evaluations AS later
                 WHERE later.market = :market AND later.track = :track
                   AND later.code = selections.code
                   AND later.date >= selections.date AND later.date < :before)""",
        columns=("code", "date", "status", "cause"),
        market=market,
        track=track,
        before=before,
    )
    return reused_codes.without_former(rows, store, market, before)
