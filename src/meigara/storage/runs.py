"""The record of each market's days, and the notes that steps leave on them."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime
from typing import Any, Literal, Self

from meigara import clock
from meigara.render.wording import ENGLISH, Wording
from meigara.settings.evaluator import Track
from meigara.settings.markets import Weights
from meigara.storage.store import Store

_log = logging.getLogger(__name__)

Status = Literal["running", "completed", "skipped", "failed"]
Kind = Literal["night", "catch_up", "replay", "rescore"]
Level = Literal["info", "warning"]
# The kind and the step of the note that a failed forced run leaves on a completed day.
RERUN_FAILED = "rerun_failed"


@dataclass(frozen=True)
class Run:
    """A row of the `runs` view."""

    market: str
    date: date
    status: Status
    forced: bool
    kind: Kind
    track: Track
    started_at: datetime
    finished_at: datetime | None = None
    step: str | None = None
    cause: str | None = None
    ranked_by: str | None = None
    weight_business: float | None = None
    weight_value: float | None = None
    weight_momentum: float | None = None

    @property
    def weights(self) -> Weights | None:
        """The weights that ranked the day, or None if it was not ranked."""
        parts = {part: getattr(self, f"weight_{part}") for part in Weights.model_fields}
        return Weights(**parts) if self.ranked_by else None


@dataclass(frozen=True)
class Note:
    """Something for the report, worded by the key `note.<kind>` with its figures.

    `message` is the same in English, for logs and the `run_notes` view.
    """

    kind: str
    message: str
    figures: Mapping[str, Any] = field(default_factory=dict)
    level: Level = "warning"

    @classmethod
    def of(cls, kind: str, figures: Mapping[str, Any], level: Level = "warning") -> Self:
        return cls(kind, ENGLISH(f"note.{kind}", **figures), figures, level)

    def quoting(self, detail: str | None) -> Self:
        """With what a service said at the end of its message."""
        return replace(self, message=ENGLISH.joined(self.message, detail))

    def translated(self, words: Wording) -> str:
        """The message in the reader's language. What it quotes stays as it was said."""
        key = f"note.{self.kind}"
        try:
            return self.message.replace(ENGLISH(key, **self.figures), words(key, **self.figures))
        except (KeyError, TypeError, ValueError):  # stored by another version
            return self.message


def find(store: Store, market: str, day: date) -> Run | None:
    """The day's run, if one was ever begun."""
    found = between(store, market, day, day)
    return found[0] if found else None


def between(store: Store, market: str, first: date = date.min, last: date = date.max) -> list[Run]:
    """The runs of a range of days, oldest first."""
    rows = store.database.rows(
        "SELECT * FROM runs WHERE market = :market AND date BETWEEN :first AND :last ORDER BY date",
        market=market,
        first=first,
        last=last,
    )
    return [Run(**row) for row in rows]


def latest_completed(store: Store, market: str, before: date = date.max) -> date | None:
    """The latest completed day, or the latest one before a given day."""
    day: date | None = store.database.value(
        """SELECT date FROM runs WHERE market = :market AND status = 'completed' AND date < :before
           ORDER BY date DESC LIMIT 1""",
        market=market,
        before=before,
    )
    return day


def record(store: Store, run: Run) -> None:
    """Write a day's row, unless the day is completed: a later attempt cannot undo that."""
    with store.database.transaction():
        stored = find(store, run.market, run.date)
        if stored is None or stored.status != "completed":
            store.database.insert("runs", [asdict(run)], "REPLACE")


def record_ranking(
    store: Store, market: str, day: date, track: Track, ranked_by: str, weights: Weights
) -> None:
    """Say which track and weights ranked the day."""
    store.database.execute(
        """UPDATE runs SET track = :track, ranked_by = :ranked_by, weight_business = :business,
                           weight_value = :value, weight_momentum = :momentum
           WHERE market = :market AND date = :day""",
        market=market,
        day=day,
        track=track,
        ranked_by=ranked_by,
        **weights.model_dump(),
    )


def complete(store: Store, market: str, day: date, *, forced: bool) -> None:
    """Mark the day as completed."""
    store.database.execute(
        """UPDATE runs SET status = 'completed', forced = :forced, finished_at = :now
           WHERE market = :market AND date = :day""",
        market=market,
        day=day,
        forced=forced,
        now=clock.now(),
    )


def fail(store: Store, market: str, day: date, step: str, cause: str) -> None:
    """Mark the day as failed, unless an earlier attempt completed it."""
    store.database.execute(
        """UPDATE runs SET status = 'failed', step = :step, cause = :cause, finished_at = :now
           WHERE market = :market AND date = :day AND status != 'completed' """,
        market=market,
        day=day,
        step=step,
        cause=cause,
        now=clock.now(),
    )


def drop_unfinished(store: Store, market: str, day: date) -> None:
    """Remove a day's row and notes, unless the day is completed."""
    place = "WHERE market = :market AND date = :day"
    with store.database.transaction():
        query = f"DELETE FROM runs {place} AND status != 'completed'"
        if store.database.execute(query, market=market, day=day):
            store.database.execute(f"DELETE FROM run_notes {place}", market=market, day=day)


def set_notes(store: Store, market: str, day: date, step: str, notes: Iterable[Note]) -> None:
    """Replace what one step has to say about a day, and log it."""
    place, notes = {"market": market, "date": day, "step": step}, list(notes)
    for note in notes:
        _log.info("%s: %s", day, note.message)
    with store.database.transaction():
        store.database.execute(
            "DELETE FROM run_notes WHERE market = :market AND date = :date AND step = :step",
            **place,
        )
        store.database.insert("run_notes", (place | asdict(note) for note in notes))


def notes(store: Store, market: str, day: date) -> list[Note]:
    """The day's notes, by step."""
    rows = store.database.rows(
        """SELECT kind, message, figures, level FROM run_notes
           WHERE market = :market AND date = :day ORDER BY step, rowid""",
        market=market,
        day=day,
    )
    return [Note(**row) for row in rows]


def notes_by_day(store: Store, market: str, kind: str | None = None) -> dict[date, list[Note]]:
    """The notes of every day that has any, or only those of one kind."""
    rows = store.database.rows(
        """SELECT date, kind, message, figures, level FROM run_notes
           WHERE market = :market AND kind = coalesce(:kind, kind) ORDER BY date, step, rowid""",
        market=market,
        kind=kind,
    )
    found: dict[date, list[Note]] = {}
    for day, *note in rows:
        found.setdefault(day, []).append(Note(*note))
    return found
