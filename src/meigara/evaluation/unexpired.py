"""Each stock's newest evaluation on a day, which a run of many days reads whole only once."""

import json
from collections.abc import Sequence
from datetime import date

import polars as pl

from meigara.evaluation.results import IMPORTED, stored_track
from meigara.rotation.rows import Evaluated
from meigara.storage import reused_codes
from meigara.storage.store import Store

_VIEW = "evaluations_in_rotation"
_IMPORTED_AND_KNOWN = "backend = 'imported' AND known_from <= :day"
# Which evaluations count for each purpose. A replay of imported ones goes by their dates alone.
_COUNTS = {
    "rotation": "entered_on <= :day",
    "selection": f"entered_on <= :day OR entered_on IS NULL AND {_IMPORTED_AND_KNOWN}",
    "record": "backend != 'imported' AND known_from <= :day",
}


class Unexpired:
    """A track's evaluations by code, for days that never go back.

    While a run holds the store, it only adds evaluations of the day in hand and admits those that
    wait. So a stock is read again only if it has one of those, or its own has expired. The model
    track is always read whole, since a late reply or a mended clock reaches further back.
    """

    def __init__(self, store: Store, market: str, track: str) -> None:
        self._store, self._market, self._track = store, market, track
        self._changes = reused_codes.changes(store, market)
        # By purpose: the last answer, and the earliest date of a row that it may not have seen.
        self._answers: dict[str, tuple[dict[str, Evaluated], date]] = {}

    def before_tonight(self, day: date) -> dict[str, Evaluated]:
        """Those that the day's selection sees, with the imported ones that its night will admit."""
        return self._newest("selection", day, date.fromordinal(day.toordinal() - 1))

    def valid(self, day: date) -> dict[str, Evaluated]:
        """Those that count in the rotation. Ask once the day's own have been made."""
        return self._newest("rotation", day, day)

    def known(self, day: date) -> dict[str, Evaluated]:
        """Those that a record may be judged by: the ones known by `day`, admitted or not.

        Imported ones count only on a track of their own. Ask once the day's own have been made.
        """
        return self._newest("record", day, day)

    def _newest(self, purpose: str, day: date, last: date) -> dict[str, Evaluated]:
        database = self._store.database
        asked = {"market": self._market, "track": stored_track(self._track), "day": day}
        asked |= {"last": last}
        newest, unseen_from = self._answers.get(purpose, ({}, date.min))
        stale = [code for code, each in newest.items() if each.expires_on <= day]
        unseen = "market = :market AND track = :track AND date BETWEEN :first AND :last"
        among = f"""code IN (SELECT value FROM json_each(:stale)
                             UNION SELECT code FROM evaluations WHERE {unseen})"""
        clause = _clause(self._track, purpose, among if purpose in self._answers else "")
        for code in stale:
            del newest[code]
        for row in database.rows(
            f"SELECT {', '.join(Evaluated._fields)} FROM {_VIEW} {clause}",
            stale=json.dumps(stale),
            first=unseen_from,
            **asked,
        ):
            newest[row[0]] = Evaluated(*row)
        for code, since in reused_codes.known_by(self._changes, day).items():
            if code in newest and newest[code].last_evaluated_on < since:
                del newest[code]
        if self._track != "model":
            waits = "known_from > :day" + (" OR entered_on IS NULL" * (self._track != IMPORTED))
            waiting_from = database.value(
                f"SELECT date FROM evaluations WHERE {unseen} AND ({waits}) ORDER BY date LIMIT 1",
                first=unseen_from,
                **asked,
            )
            self._answers[purpose] = newest, waiting_from or date.fromordinal(last.toordinal() + 1)
        return newest


def valid_evaluations(
    store: Store, market: str, track: str, day: date, columns: Sequence[str] = Evaluated._fields
) -> pl.DataFrame:
    """`Unexpired.valid` at the end of one day, as a table."""
    asked = {"market": market, "track": stored_track(track), "day": day, "last": day}
    rows = store.database.frame(_VIEW, _clause(track, "rotation"), columns, **asked)
    return reused_codes.without_former(rows, store, market, day, "last_evaluated_on")


def _clause(track: str, purpose: str, among: str = "") -> str:
    """With one `max`, SQLite takes a group's other columns from the row that has it."""
    counts = _IMPORTED_AND_KNOWN if track == IMPORTED else _COUNTS[purpose]
    # A unary plus keeps SQLite off a column's index. It goes by code if that is narrowed down,
    # and else by expiry, so that years of expired rows cost nothing.
    rows = f"{among} AND +expires_on > :day" if among else "expires_on > :day"
    return f"""WHERE market = :market AND track = :track AND {rows} AND ({counts})
                 AND +last_evaluated_on <= :last
               GROUP BY {"code" if among else "+code"} HAVING max(last_evaluated_on) IS NOT NULL"""
