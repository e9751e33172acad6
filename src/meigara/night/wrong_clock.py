"""Noticing that this machine's clock is or was wrong, and undoing what it left in the store.

Times in the future mean either that the clock was ahead, or that it is behind now. Completed days
tell which, since their prices are real: a clock that is earlier than their close is behind, and
nothing is corrected by it.
"""

from datetime import date

from meigara import clock
from meigara.sources import marks
from meigara.storage import future_times
from meigara.storage.access import MarketContext
from meigara.storage.future_times import Place, moment, utc_date
from meigara.storage.runs import Note

# The features' stored times. The evaluation step corrects those of spending and evaluations itself.
_TIMES = (
    Place(
        "approvals",
        "requested_at",
        "requested_at > :limit",
        """UPDATE approvals SET requested_at = :now, expires_at = :now, date = :today,
               status = iif(status IN ('pending', 'approved'), 'void', status)""",
    ),
    moment("intents", "started_at"),
    moment("audit", "called_at"),
    utc_date("audit"),
    moment("notifications", "queued_at"),
    moment("notifications", "attempted_at"),
    moment("confirmations", "confirmed_at"),
    # `import --undo` goes by these to tell which import was the latest.
    moment("imports", "imported_at"),
    moment("replaced_evaluations", "replaced_at"),
    Place(
        "evaluations",
        "received_at",
        "market = :market AND track = 'model' AND backend = 'imported' AND received_at > :limit",
        "UPDATE evaluations SET received_at = :now",
    ),
    utc_date("watchlist"),
    utc_date("relation_verdicts"),
    # J-Quants' marks hold dates of real bars only.
    marks.checked_on("edinet.list", "$.read_on"),
    marks.checked_on("sec.documents", "$.checked_on"),
    marks.checked_on("sec.index", "$"),
    marks.checked_on("sec.filer", "$.checked_on"),
    marks.checked_on("yahoo.symbol", "$.unknown_on"),
)


def furthest_ahead(context: MarketContext) -> date | None:
    """The furthest day in the future among the stored times."""
    return future_times.latest(context.store, context.market, clock.now(), _TIMES)


def behind(context: MarketContext) -> Note | None:
    """Says so if a day is completed, in any market, that by the clock has not closed yet."""
    if not (found := future_times.completed_too_soon(context)):
        return None
    market, day = found
    return Note.of("clock_behind", {"today": market.calendar.local_date(clock.now()), "day": day})


def recover(context: MarketContext) -> Note | None:
    """Correct the stored times that lie in the future, and say so if there were any."""
    furthest = furthest_ahead(context)
    if furthest is None or behind(context):
        return None
    future_times.correct(context.store, context.market, clock.now(), _TIMES)
    return Note.of("clock_was_ahead", {"furthest": furthest})
