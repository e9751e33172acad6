"""The night's evaluation step, its dry run, and the collecting of late replies."""

import logging
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara import clock
from meigara.evaluation import backends, dossiers, evaluations, timing
from meigara.evaluation.backends import BatchBackend
from meigara.evaluation.by_rules import evaluate_by_rules
from meigara.evaluation.costs import accounts, ledger
from meigara.evaluation.messages import UnavailableError
from meigara.evaluation.reader.stored import reading_of
from meigara.evaluation.requests import batches, batching
from meigara.evaluation.requests.model_night import ModelNight, account_for, role_set_for
from meigara.evaluation.roles.review import Review
from meigara.evaluation.roles.role_set import RoleSet
from meigara.evaluation.rules_input import RulesInput
from meigara.evaluation.verdicts import Verdicts
from meigara.market.history import MarketHistory
from meigara.progress import progress
from meigara.rotation import selections
from meigara.settings.evaluator import WITHOUT_SEARCH
from meigara.settings.markets import MARKET_IDS
from meigara.storage import runs
from meigara.storage.access import MarketContext
from meigara.storage.runs import Note
from meigara.workspace import Workspace

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CostEstimate:
    """What evaluating some stocks would cost, in US dollars, with no retries.

    `greatest_usd` is what would be reserved for them, rounded up to the cent.
    `affordable` is how many of them, in order, the caps would likely leave room for. `obstacle`
    says why none would be evaluated at all.
    """

    per_stock: dict[str, float]
    greatest_usd: float
    left_usd: float
    affordable: int
    searches: bool = False
    obstacle: str | None = None
    batched: bool = False

    @property
    def likely_usd(self) -> float:
        return sum(self.per_stock.values())


def evaluate(
    context: MarketContext,
    day: date,
    history: MarketHistory,
    codes: Collection[str] | None = None,
    max_usd: float | None = None,
    *,
    is_day_asked: bool = True,
) -> None:
    """Settle every stock of the day's selection that is neither evaluated nor submitted.

    `codes` narrows that to some stocks, which are then never batched. `max_usd` limits what this
    call may spend, within the caps. Unless the user asked for this very day, no review is bought
    that would expire before it is known. Call it outside any transaction on the model track.
    """
    place = context.store, context.market.id, context.track, day
    if context.track == "rules":
        evaluate_by_rules(context, day, RulesInput(history, [day]), codes)
        return
    verdicts = Verdicts(context, context.track, day)
    batched = context.settings.evaluator.batch.enabled and codes is None
    accounts.put_right(context)
    chosen = selections.statuses(*place)
    chosen = {code: chosen[code] for code in chosen if codes is None or code in codes}
    _by_model(verdicts, history, chosen, max_usd, batched=batched, is_day_asked=is_day_asked)
    ledger.forget_old_replies(context.store)
    runs.set_notes(context.store, context.market.id, day, "evaluate", _notes(context, day))
    _warn_of_failures(context, day)


def collect_late_replies(context: MarketContext) -> None:
    """Store the replies of batches that have ended since an earlier run. It does not wait."""
    accounts.put_right(context)
    for batch in batches.still_out(context.store, context.market.id):
        # Without the key or a prompt, the batch stays out until they are back.
        with (
            suppress(UnavailableError),
            closing(backends.connect(context.workspace, "anthropic")) as backend,
        ):
            assert isinstance(backend, BatchBackend)
            if (replies := batching.replies_to(context.store, backend, batch)) is not None:
                # A first pass's retries get what its batch had reserved, and no more.
                max_usd, mark = 0 if batch.is_first_pass else None, batch.is_first_pass
                night = ModelNight(context, batch.date, backend, max_usd, is_first_pass=mark)
                night.collect(batch, replies)
                continue
        # Only after asking, since a clock that is ahead makes any batch look old.
        if batching.has_lapsed(batch):
            batching.give_up(context, batch)


def estimate(
    context: MarketContext,
    day: date,
    history: MarketHistory,
    codes: Sequence[str],
    *,
    is_day_asked: bool = True,
    is_first_pass: bool = False,
    notes_usd: float = 0,
) -> CostEstimate:
    """The likely cost of evaluating `codes` on `day`. Nothing is sent or written."""
    settings = context.settings.evaluator
    account = account_for(context, day, is_first_pass=is_first_pass)
    left = ledger.balance(context.store, account).left
    if context.track == "rules":
        return CostEstimate(dict.fromkeys(codes, 0.0), 0, left, len(codes))
    try:
        if not is_day_asked:
            _refuse_if_too_old(context, day, is_first_pass=is_first_pass)
        role_set = role_set_for(context, day, is_first_pass=is_first_pass)
    except UnavailableError as error:
        return CostEstimate({}, 0, left, 0, obstacle=str(error))
    factor, batched, lacking = 1.0, settings.batch.enabled or is_first_pass, None
    try:
        with closing(backends.connect(context.workspace, settings.backend)) as backend:
            factor, batched = backend.reserve_factor, batched and isinstance(backend, BatchBackend)
    except UnavailableError as error:
        lacking = str(error)
    likely, greatest = dict.fromkeys(codes, 0.0), dict.fromkeys(codes, 0.0)
    largest = ledger.largest_search_result(context.store, settings.backend)
    geo_factor = ledger.geo_factor(context.store, settings.backend)
    factor *= geo_factor
    for dossier in dossiers.gather_for_model(context, day, history, codes):
        review = Review(dossier, role_set, filings=reading_of(context, dossier, role_set))
        review.resume(ledger.reusable_replies(context.store, account, dossier.code))
        for request in review.requests_to_come() if dossier.figures else ():
            halved = batched and request.role is role_set.scorer
            likely[dossier.code] += geo_factor * role_set.tariff.likely(request, batched=halved)
            greatest[dossier.code] += factor * role_set.tariff.greatest(
                request, batched=halved, largest_result=largest
            )
    fits, spent = 0, notes_usd  # a night writes its notes first
    for code in codes:
        if spent + greatest[code] > left:
            break
        fits, spent = fits + 1, spent + likely[code]
    at_most = math.ceil(sum(greatest.values()) * 100) / 100
    return CostEstimate(likely, at_most, left, fits, role_set.searches > 0, lacking, batched)


def obstacle(workspace: Workspace) -> str | None:
    """Why no model could be asked (a key, program, price or prompt is lacking), or None."""
    settings, language = workspace.settings.evaluator, workspace.settings.report.language
    if settings.track == "rules":
        return None
    try:
        backends.connect(workspace, settings.backend).close()
        for market in map(workspace.market, MARKET_IDS):
            RoleSet.load(workspace.home, settings, market, language, may_search=True)
    except UnavailableError as error:
        return str(error)
    return None


def _by_model(
    verdicts: Verdicts,
    history: MarketHistory,
    chosen: Mapping[str, selections.Status],
    max_usd: float | None,
    *,
    batched: bool,
    is_day_asked: bool,
) -> None:
    context, day = verdicts.context, verdicts.day
    waiting = selections.still_to_evaluate(chosen)
    try:
        if not is_day_asked:
            _refuse_if_too_old(context, day)
        role_set = role_set_for(context, day)
        backend = backends.connect(context.workspace, context.settings.evaluator.backend)
    except UnavailableError as error:
        for code in waiting:
            verdicts.settle(code, "left_out", error.cause, str(error))
        return
    run = runs.find(context.store, context.market.id, day)
    # A crash may have come between a stock's scoring and its extraction.
    is_resumed = run is not None and run.status != "completed"
    scored = [code for code, status in chosen.items() if status == "evaluated" and is_resumed]
    usable = []
    for dossier in dossiers.gather_for_model(context, day, history, scored + waiting):
        if dossier.figures:
            usable.append(dossier)
        elif dossier.code in waiting:
            verdicts.nothing_to_go_on(dossier.code)
    title = f"Evaluating {context.market.id} {day}"
    with closing(backend), progress(title, len(usable) - len(scored)) as advance:
        ModelNight(context, day, backend, max_usd, advance).evaluate(
            usable, role_set, batched=batched
        )


def _refuse_if_too_old(context: MarketContext, day: date, *, is_first_pass: bool = False) -> None:
    calendar = context.market.calendar
    expires_on = calendar.shift(day, context.settings.rotation.expires_after_days)
    if timing.known_from(calendar, day, clock.now()) >= expires_on:
        anyway = "" if is_first_pass else f", or buy them anyway with `--date {day} --force`"
        raise UnavailableError(
            "too_old",
            f"A review of {day} would have expired on {expires_on}, so none is bought. Load newer "
            f"prices and check the clock{anyway}.",
        )


def _warn_of_failures(context: MarketContext, day: date) -> None:
    chosen = selections.of_day(context.store, context.market.id, "model", day)
    lost = chosen.filter(pl.col("status").is_in(["failed", "left_out"]))
    if lost.height and lost.height == chosen.height:
        _log.warning(
            "%s %s: none of the %d chosen stocks was evaluated. %s",
            *(context.market.id, day, lost.height, lost["message"][0]),
        )


def _notes(context: MarketContext, day: date) -> Iterator[Note]:
    """Read back from the store, so that a rerun that changes nothing says the same."""
    store, market = context.store, context.market.id
    chosen = selections.of_day(store, market, "model", day)
    for (cause,), rows in chosen.filter(status="left_out").group_by("cause", maintain_order=True):
        yield Note.of("left_out", {"count": rows.height, "cause": cause}).quoting(
            rows["message"][0]
        )
    if count := chosen.filter(status="submitted").height:
        yield Note.of("batch_out", {"count": count}, "info")
    made = [x for x in evaluations.of_day(store, market, "model", day) if not x.is_first_pass]
    grounds = [evaluations.grounds_of(store, each) for each in made]
    research = Counter(each.research for each in grounds)
    account = ledger.night_account(market, day, context.settings.evaluator.budget)
    if count := research["failed"]:
        # An account that does not allow search is refused every night, until its owner is told.
        cause = ledger.last_rejection(store, account, "researcher")
        yield Note.of("research_failed", {"count": count}).quoting(cause)
    if count := sum(any(filing.share_read < 1 for filing in each.filings) for each in grounds):
        cause = ledger.last_rejection(store, account, "reader")
        yield Note.of("reading_failed", {"count": count}).quoting(cause)
    if context.settings.evaluator.search.max_searches:
        without_tool = sum(each.backend in WITHOUT_SEARCH for each in made)
        if without_tool:
            yield Note.of("no_search_tool", {"count": without_tool}, "info")
        if count := research["not_searched"] - without_tool:
            yield Note.of("not_searched", {"count": count}, "info")
    extracted = {code for _, code, _ in evaluations.extractions(store, market, day, day)}
    if count := sum(each.code not in extracted for each in made):
        cause = ledger.last_rejection(store, account, "extractor")
        yield Note.of("extraction_failed", {"count": count}, "info").quoting(cause)
