"""The one list of steps, for a night, a catch-up, a rescore and a replay.

A step's work is in its feature's folder. Here it gets its place in the order, and the rows that it
needs from other features.
"""

import logging
from datetime import date
from typing import Literal

from meigara.evaluation import standing
from meigara.evaluation.by_rules import evaluate_by_rules
from meigara.evaluation.linking import link_relations
from meigara.evaluation.rules_input import RulesInput
from meigara.evaluation.unexpired import Unexpired
from meigara.filings.tables import PASSAGES
from meigara.learning.simulation import trials
from meigara.learning.steps import learn, ranking_weights, record_outcomes, record_shadow
from meigara.learning.tables import OUTCOMES, SHADOW_SCORES
from meigara.night import filings, model, verify
from meigara.night.runner import StepError
from meigara.night.step import Step, Work
from meigara.notify import messages
from meigara.pages.morning.steps import write_report
from meigara.portfolio import holdings
from meigara.portfolio.theses import tripwires
from meigara.portfolio.theses.steps import changed_stocks, check_tripwires
from meigara.rotation import selections
from meigara.rotation.nights import stored_nights
from meigara.rotation.state import pending_since
from meigara.rotation.steps import gather_events, pass_over, rank, select
from meigara.rotation.tables import EVENTS, FILING_NEWS, NEWS, QUEUE, TIERS
from meigara.screening.checks import data_check
from meigara.screening.formulas.by_stock import Answers
from meigara.screening.run_settings import record_scoring
from meigara.screening.staging import score
from meigara.screening.steps import compute_features, load_market
from meigara.screening.tables import QUANT_SCORES
from meigara.signals.steps import record_signals
from meigara.signals.tables import SIGNAL_TABLES
from meigara.storage import runs, summaries
from meigara.storage.backups import backup
from meigara.storage.store import Store

_log = logging.getLogger(__name__)

Stage = Literal["fetch", "score", "evaluate", "complete", "wrap up"]


def _steps() -> dict[Stage, list[Step]]:
    # fmt: off
    return {
        # Once, before the run knows which days it is for.
        "fetch": [
            Step("collect", model.collect, retry=True),
            Step("ingest", _ingest, when=lambda w: w.needs_data, retry=True),
        ],
        # From market data and filings alone. The rows wait in memory for the commit.
        "score": [
            # Not among the fetching above, which is repeated while a day's prices are awaited.
            Step("filings", lambda w: filings.fetch_for_night(w.context, w.day), when=_has_filings),
            Step("read data", _read_data, all_days=True),
            Step("check data", _check_data, all_days=True),
            Step("features", _features, all_days=True),
            Step("scores", _scores, all_days=True, adds=[QUANT_SCORES]),
            Step("signals", lambda w: record_signals(w.context, w.data, w.days), all_days=True,
                 adds=SIGNAL_TABLES.values()),
            Step("events", _events, when=_ranks, all_days=True, adds=[EVENTS, NEWS, FILING_NEWS]),
        ],
        # In a night each of these commits for itself, so that nothing is bought twice. The
        # evaluation has one layer of retries of its own, which the ledger sees.
        "evaluate": [
            Step("tripwires", lambda w: _tripwires(w, is_ranked=False), when=_ranks),
            Step("select", _select, when=_evaluates, adds=[QUEUE]),
            Step("select", _pass_over, when=lambda w: w.kind == "catch_up"),
            Step("notes", model.write_notes, when=model.writes_notes),
            Step("evaluate", _evaluate, when=_evaluates),
            Step("relations", lambda w: link_relations(w.context, w.day), when=_evaluates),
        ],
        # In the one transaction that completes the day.
        "complete": [
            Step("settings", lambda w: record_scoring(w.context, w.days, is_ranked=_ranks(w)),
                 all_days=True),
            Step("outcomes", lambda w: record_outcomes(w.context, w.data, w.days), when=_ranks,
                 all_days=True, adds=[OUTCOMES]),
            Step("learn", lambda w: learn(w.context, w.day), when=_ranks),
            Step("shadow", _shadow, when=_ranks, adds=[SHADOW_SCORES]),
            Step("tiers", _tiers, when=_ranks, adds=[TIERS]),
            # Again, for tonight's evaluations and totals.
            Step("tripwires", lambda w: _tripwires(w, is_ranked=True), when=_ends_with_tripwires),
            Step("report", _report, when=_reports),
            Step("verify", lambda w: verify.require_sound(w.context, w.day), when=_reports),
            Step("complete", _complete),
        ],
        # Once, whatever happened. A failure here is a warning, and the next step still runs.
        "wrap up": [
            Step("notify", _notify, retry=True),
            Step("tidy", _tidy),
            Step("back up", _back_up, retry=True),
        ],
    }
    # fmt: on


def _evaluates(work: Work) -> bool:
    """A catch-up buys nothing for the days that were missed. Imported scores need no making."""
    return work.kind in ("night", "replay") and not work.context.is_by_imported


def _ranks(work: Work) -> bool:
    """A rescore of an old day leaves its tiers, and all that followed from them, as they were."""
    return work.kind != "rescore"


def _has_filings(work: Work) -> bool:
    return work.kind == "night" and filings.concerns(work.context.workspace, work.context.market)


def _reports(work: Work) -> bool:
    return work.day in work.reported


def _ends_with_tripwires(work: Work) -> bool:
    """In a span, the next day's check sets the new ones. It cannot fire one on today's tiers."""
    is_last = _reports(work) or work.day == work.days[-1]
    return _ranks(work) and (is_last or work.tripwires_await_tiers)


def _ingest(work: Work) -> None:
    if work.context.market.settings.source != "files":
        from meigara.sources.steps import ingest  # with the HTTP client, which files do not need

        work.unpublished = ingest(work.context, work.day)


def _read_data(work: Work) -> None:
    work.data = load_market(work.context, work.days)


def _check_data(work: Work) -> None:
    """Of many days, a faulty one is passed over, so that one hole does not stop all later ones."""
    faults = data_check.check_data(work.context, work.data, work.days)
    if faults and work.kind in ("night", "rescore"):
        # The rest of the day's prices may still be on their way.
        raise StepError("check data", faults[work.day], is_transient=True)
    for day, cause in faults.items():
        work.begin(day)
        runs.fail(work.context.store, work.context.market.id, day, "check data", cause)
    work.unranked |= faults
    work.days = [day for day in work.days if day not in faults]


def _features(work: Work) -> None:
    work.features = compute_features(work.context, work.data, work.days)


def _scores(work: Work) -> None:
    score(work.context, work.features, work.days)
    del work.features  # large, and now part of the scores


def _events(work: Work) -> None:
    """Find the events, and load once what the steps of each day will work on."""
    context, days = work.context, work.days
    work.rotation = gather_events(context, work.data, days)
    work.evaluations = Unexpired(context.store, context.market.id, context.track)
    work.rules_input = RulesInput(work.data.history, days)
    work.changed_stocks = changed_stocks(context, days)
    work.answers = Answers(context, days, stored_nights(context))


def _tripwires(work: Work, *, is_ranked: bool) -> None:
    context, day = work.context, work.day
    # No stock's figures move between a day's two checks.
    changed = () if is_ranked else work.changed_stocks.get(day)
    work.tripwires_await_tiers = check_tripwires(
        context, day, changed, work.answers, is_ranked=is_ranked
    )
    where = context.store, context.market.id, context.track
    work.rotation.set_tripped(day, tripwires.firings(*where, pending_since(context, day), day))


def _select(work: Work) -> None:
    standing.admit(*_place(work))
    earlier = work.evaluations.before_tonight(work.day)
    older = standing.older_codes(work.context, earlier)
    select(work.context, work.day, work.rotation, earlier, older)


def _pass_over(work: Work) -> None:
    """What an interrupted night had bought counts from the day on which it was known."""
    pass_over(work.context, work.day)
    standing.admit(*_place(work), known_by=work.day)


def _evaluate(work: Work) -> None:
    if work.context.track == "rules":
        evaluate_by_rules(work.context, work.day, work.rules_input)
    else:
        model.evaluate(work)
    standing.admit(*_place(work))
    # The log goes to Prefect, and who was chosen, and in what order, tells what is held.
    if _log.isEnabledFor(logging.INFO) and not holdings.last_import(work.context.store):
        chosen = selections.of_day(*_place(work))
        for code, reason, status in chosen.select("code", "reason", "status").iter_rows():
            _log.info("%s, chosen for %s: %s.", code, reason, status)


def _shadow(work: Work) -> None:
    context, day = work.context, work.day
    record_shadow(context, day, work.rotation.scores(day), work.evaluations.known(day))


def _tiers(work: Work) -> None:
    context, day = work.context, work.day
    rank(context, day, work.rotation, work.evaluations.valid(day), *ranking_weights(context, day))


def _report(work: Work) -> None:
    if work.kind == "rescore":
        # A report is of a ranked or completed day, and this one may never have been run.
        runs.complete(work.context.store, work.context.market.id, work.day, forced=True)
    work.report = write_report(work.context, work.day)


def _complete(work: Work) -> None:
    context, day, report = work.context, work.day, work.report
    if day == work.days[-1]:
        context.store.daily.publish()
    runs.complete(context.store, context.market.id, day, forced=work.force)
    if report and work.kind == "night":
        messages.queue(
            context, day, "digest", report.digest, report.html_path, report.shared_digest
        )


def _notify(work: Work) -> None:
    messages.send_pending(work.context.workspace, work.context.store)


def _tidy(work: Work) -> None:
    # What a failed write left goes first: on a full disk, it is the room for all that follows.
    work.context.store.files.sweep()
    work.context.store.files.compact()
    summaries.store_all(work.context.store.files, work.context.market.id)


def _back_up(work: Work) -> None:
    trials.file_away(work.context.store)
    backup.back_up(work.context.workspace, work.context.store, only_if_missing=not work.report)


def _place(work: Work) -> tuple[Store, str, str, date]:
    return work.context.store, work.context.market.id, work.context.track, work.day


STEPS = _steps()
DAILY_TABLES = [
    *(table for stage in STEPS.values() for step in stage for table in step.adds),
    PASSAGES,
]
