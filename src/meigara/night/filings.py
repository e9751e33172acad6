"""Fetching filings, in `sync` and in the night. They are optional, so no fault here stops one."""

from __future__ import annotations

from dataclasses import replace
from datetime import date, timedelta
from typing import TYPE_CHECKING

import polars as pl

from meigara import clock
from meigara.errors import InputError, SourceError
from meigara.market.exchange import Market
from meigara.portfolio import watchlist
from meigara.screening.staging import score_day
from meigara.screening.tables import QUANT_SCORES
from meigara.sources.edinet import KEY_NAME
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.runs import Note
from meigara.workspace import Workspace

if TYPE_CHECKING:  # a night on files alone needs no HTTP client
    from meigara.sources.job import SyncJob


def has_regulator(workspace: Workspace, market: Market) -> bool:
    """Whether a market's filings are fetched. Tokyo's need only the key, whatever gives prices."""
    if not workspace.settings.sources.filings.minutes:
        return False
    return (
        bool(workspace.secret(KEY_NAME)) if market.id == "jp" else market.settings.source == "sec"
    )


def concerns(workspace: Workspace, market: Market) -> bool:
    """Whether there are filings to fetch, or a key to ask for. Files alone need neither."""
    is_live = market.settings.source != "files" and workspace.settings.sources.filings.minutes > 0
    return is_live or has_regulator(workspace, market)


def fetch_filings(context: MarketContext, job: SyncJob, *, to_the_end: bool = False) -> int:
    """Fetch for `sources.filings.minutes`, and add notes to the job. Returns an exit code."""
    workspace, is_tokyo = context.workspace, context.market.id == "jp"
    if not has_regulator(workspace, context.market):
        return 0
    from meigara.sources.filings.fetching import Attempts, Loader

    if is_tokyo:
        from meigara.sources.edinet.documents import opened
    else:
        from meigara.sources.sec.documents import opened  # type: ignore[assignment]

    today = context.market.calendar.local_date(clock.now())
    watched = watchlist.with_holdings(context.store, context.market.id, today)
    others = [code for code in _passing(context, job.until) if code not in watched]
    allowed = timedelta(minutes=context.settings.sources.filings.minutes)
    attempts = Attempts(None if to_the_end else clock.now() + allowed)
    try:
        with opened(job, attempts) as regulator:
            was_time_enough = Loader(job, regulator, attempts, watched, others).load()
    except (SourceError, InputError) as error:
        note = Note.of("filings_failed", {"source": "EDINET" if is_tokyo else "SEC"})
        job.notes.append(note.quoting(workspace.redact(str(error))))
        return error.exit_code
    if not was_time_enough:
        job.notes.append(Note.of("filings_loading", {}, "info"))
    if attempts.failures:
        job.notes.append(Note.of("filings_missed", {"count": len(attempts.failures)}, "info"))
    return 0


def fetch_for_night(context: MarketContext, day: date) -> None:
    """The night's step. A missing key is told of once, and an outage warned of once."""
    from meigara.sources.job import SyncJob

    store, market = context.store, context.market.id
    job = SyncJob(context.workspace, store, context.market, day)
    fetch_filings(context, job)
    earlier = runs.between(store, market, last=day - timedelta(days=1))
    nights = [run.date for run in earlier if run.kind == "night" and run.status == "completed"]

    def was_told(kind: str, among: list[date]) -> bool:
        return not runs.notes_by_day(store, market, kind).keys().isdisjoint(among)

    notes = job.notes
    if not has_regulator(context.workspace, context.market):
        notes = [] if was_told("no_edinet_key", nights) else [Note.of("no_edinet_key", {}, "info")]
    elif was_told("filings_failed", nights[-1:]):
        notes = [replace(note, level="info") for note in notes]
    runs.set_notes(store, market, day, "filings", notes)


def _passing(context: MarketContext, until: date) -> list[str]:
    """The stocks that last passed the filters, the best first. Before any night they are scored."""
    daily, market = context.store.daily, context.market.id
    day = stored = daily.latest_day(QUANT_SCORES, market, until)
    if not stored and (day := context.as_of(until).latest_priced_day()):
        score_day(context, day)
    if not day:
        return []
    scores = daily.read(QUANT_SCORES, market, day, columns=("code", "hard_pass", "quant_score"))
    if not stored:
        daily.discard()
    best = scores.filter(hard_pass=1).sort(-pl.col("quant_score"), "code", nulls_last=True)
    return best["code"].to_list()
