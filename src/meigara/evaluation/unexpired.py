"""Each stock's newest evaluation on a day, from rows that a run of many days reads only once."""

from datetime import date

import polars as pl

from meigara.evaluation.results import IMPORTED, stored_track
from meigara.storage import reused_codes
from meigara.storage.store import Store

_IN_ROTATION = (
    *("code", "last_evaluated_on", "business_score", "percentile_then"),
    *("backend", "prompt_version", "expires_on", "is_first_pass"),
)
_IN_SHADOW = ("code", "last_evaluated_on", "business_score", "baseline_score")
_MAKER = ("model", "prompt_version")
_COLUMNS = [*dict.fromkeys((*_IN_ROTATION, *_IN_SHADOW, *_MAKER, "known_from", "entered_on"))]
_DATE, _ENTERED, _KNOWN = map(pl.col, ("last_evaluated_on", "entered_on", "known_from"))
_IS_IMPORTED = pl.col("backend") == IMPORTED


class Unexpired:
    """A track's evaluations, for days that never go back.

    While a run holds the store, it only adds evaluations of the day in hand and admits those that
    wait. So all others stay in memory, and those two kinds are read again for every question.
    The model track is always read whole, since a late reply or a mended clock reaches further back.
    """

    def __init__(self, store: Store, market: str, track: str) -> None:
        self._store, self._market, self._track = store, market, track
        self._changes = reused_codes.changes(store, market)
        self._rows: pl.DataFrame | None = None
        self._may_change_from = date.min

    def valid(self, day: date, *, with_tonight: bool = True) -> pl.DataFrame:
        """Those that count in the rotation, by code, with the columns of `_IN_ROTATION`.

        Without tonight's they are what a selection sees, so they include imported ones that its
        night will admit. A replay of imported ones goes by their dates alone.
        """
        counts, is_known = _ENTERED.le(day), _IS_IMPORTED & _KNOWN.le(day)
        if self._track == IMPORTED:
            counts = is_known
        elif not with_tonight:
            counts |= _ENTERED.is_null() & is_known
        return self._newest(day, counts if with_tonight else counts & _DATE.lt(day))[_IN_ROTATION]

    def known(self, day: date) -> pl.DataFrame:
        """Those that a record may be judged by: the ones known by `day`, admitted or not.

        Imported ones are stored on the model track, but count only on a track of their own.
        """
        is_own = _IS_IMPORTED if self._track == IMPORTED else ~_IS_IMPORTED
        newest = self._newest(day, is_own & _KNOWN.le(day))[[*_IN_SHADOW, *_MAKER]]
        return newest.rename({"last_evaluated_on": "evaluated_on"})

    def _newest(self, day: date, counts: pl.Expr) -> pl.DataFrame:
        rows = self._up_to(day).lazy().filter(counts).unique("code", keep="last")
        if began := reused_codes.known_by(self._changes, day):
            rows = rows.filter(reused_codes.is_own(began, "last_evaluated_on"))
        return rows.sort("code").collect(engine="in-memory")

    def _up_to(self, day: date) -> pl.DataFrame:
        """The rows dated up to `day` that have not expired on it, oldest first."""
        # A unary plus keeps SQLite off a column's index: the first read goes by expiry.
        dated, expiry = ("+", "") if self._rows is None else ("", "+")
        read = self._store.database.frame(
            "evaluations_in_rotation",
            f"""WHERE market = :market AND track = :track AND {expiry}expires_on > :day
                  AND {dated}last_evaluated_on BETWEEN :first AND :day
                ORDER BY {dated}last_evaluated_on""",
            columns=_COLUMNS,
            market=self._market,
            track=stored_track(self._track),
            first=self._may_change_from,
            day=day,
        )
        rows = read
        if self._rows is not None:
            kept = self._rows.filter(self._may_change_from > _DATE, pl.col("expires_on") > day)
            rows = pl.concat([kept, read], rechunk=True)
        if self._track == "model":
            return rows
        waiting = read["last_evaluated_on"].filter(read["entered_on"].is_null())
        is_waiting = len(waiting) and self._track != IMPORTED  # which admits nothing
        self._rows, self._may_change_from = rows, waiting[0] if is_waiting else day
        return rows
