"""The night's evaluation step, its dry run, and the collecting of late replies."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date

import polars as pl

from meigara.evaluation import backends
from meigara.evaluation.backends import BatchBackend
from meigara.evaluation.messages import UnavailableError
from meigara.evaluation.review import Review
from meigara.evaluation.roles import Playbook
from meigara.market.history import MarketHistory
from meigara.pipeline.desk import Desk
from meigara.pipeline.evaluating import batching, dossiers
from meigara.pipeline.evaluating.model_night import ModelNight, playbook_for
from meigara.pipeline.evaluating.verdicts import Verdicts
from meigara.progress import progress
from meigara.settings.markets import MARKET_IDS
from meigara.storage import batches, evaluations, ledger, runs, selections
from meigara.storage.runs import Note
from meigara.workspace import Workspace


@dataclass(frozen=True)
class Estimate:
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

    @property
    def likely_usd(self) -> float:
        return sum(self.per_stock.values())


def evaluate(
    desk: Desk,
    day: date,
    history: MarketHistory,
    codes: Collection[str] | None = None,
    max_usd: float | None = None,
) -> None:
    """Settle every stock of the day's selection that is neither evaluated nor submitted.

    `codes` narrows that to some stocks, which are then never batched. `max_usd` limits what this
    call may spend, within the caps. Call it outside any transaction on the model track.
    """
    chosen = selections.of_day(desk.store, desk.market.id, desk.track, day)
    if codes is not None:
        chosen = chosen.filter(pl.col("code").is_in(list(codes)))
    verdicts = Verdicts(desk, desk.track, day)
    if desk.track == "rules":
        for dossier in dossiers.gather(desk, day, history, still_to_evaluate(chosen)):
            verdicts.by_rules(dossier)
        runs.set_notes(desk.store, desk.market.id, day, "evaluate", ())
        return
    batched = desk.settings.evaluator.batch.enabled and codes is None
    _by_model(verdicts, history, chosen, max_usd, batched=batched)
    ledger.forget_old_replies(desk.store)
    runs.set_notes(desk.store, desk.market.id, day, "evaluate", _notes(desk, day))


def still_to_evaluate(chosen: pl.DataFrame) -> list[str]:
    """The codes of a stored selection that are neither evaluated nor submitted."""
    return chosen.remove(pl.col("status").is_in(["evaluated", "submitted"]))["code"].to_list()


def collect_late_replies(desk: Desk) -> None:
    """Store the replies of batches that have ended since an earlier run. It does not wait."""
    for batch in batches.still_out(desk.store, desk.market.id):
        if batching.has_lapsed(batch):
            batching.give_up(desk, batch)
            continue
        # Without the key or a prompt, the batch stays out until they are back.
        with (
            suppress(UnavailableError),
            closing(backends.connect(desk.workspace, "anthropic")) as backend,
        ):
            assert isinstance(backend, BatchBackend)
            if (replies := batching.replies_to(desk.store, backend, batch)) is not None:
                ModelNight(desk, batch.date, backend).collect(batch, replies)


def estimate(desk: Desk, day: date, history: MarketHistory, codes: Sequence[str]) -> Estimate:
    """The likely cost of evaluating `codes` on `day`. Nothing is sent or written."""
    settings = desk.settings.evaluator
    account = ledger.night_account(desk.market.id, day, settings.budget)
    left = ledger.balance(desk.store, account).left
    if desk.track == "rules":
        return Estimate(dict.fromkeys(codes, 0.0), 0, left, len(codes))
    try:
        playbook = playbook_for(desk, day)
    except UnavailableError as error:
        return Estimate({}, 0, left, 0, obstacle=str(error))
    factor, batched, lacking = 1.0, settings.batch.enabled, None
    try:
        with closing(backends.connect(desk.workspace, settings.backend)) as backend:
            factor, batched = backend.reserve_factor, batched and isinstance(backend, BatchBackend)
    except UnavailableError as error:
        lacking = str(error)
    likely, greatest = dict.fromkeys(codes, 0.0), dict.fromkeys(codes, 0.0)
    for dossier in dossiers.gather_for_model(desk, day, history, codes):
        review = Review(dossier, playbook)
        review.resume(ledger.reusable_replies(desk.store, account, dossier.code))
        for request in review.requests_to_come() if dossier.figures else ():
            halved = batched and request.role is playbook.scorer
            likely[dossier.code] += playbook.tariff.likely(request, batched=halved)
            greatest[dossier.code] += factor * playbook.tariff.greatest(request, batched=halved)
    fits, spent = 0, 0.0
    for code in codes:
        if spent + greatest[code] > left:
            break
        fits, spent = fits + 1, spent + likely[code]
    at_most = math.ceil(sum(greatest.values()) * 100) / 100
    return Estimate(likely, at_most, left, fits, playbook.searches > 0, lacking)


def obstacle(workspace: Workspace) -> str | None:
    """Why no model could be asked (a key, program, price or prompt is lacking), or None."""
    settings, language = workspace.settings.evaluator, workspace.settings.report.language
    if settings.track == "rules":
        return None
    try:
        backends.connect(workspace, settings.backend).close()
        for market in map(workspace.market, MARKET_IDS):
            Playbook.load(workspace.home, settings, market, language, may_search=True)
    except UnavailableError as error:
        return str(error)
    return None


def _by_model(
    verdicts: Verdicts,
    history: MarketHistory,
    chosen: pl.DataFrame,
    max_usd: float | None,
    *,
    batched: bool,
) -> None:
    desk, day, waiting = verdicts.desk, verdicts.day, still_to_evaluate(chosen)
    try:
        playbook = playbook_for(desk, day)
        backend = backends.connect(desk.workspace, desk.settings.evaluator.backend)
    except UnavailableError as error:
        for code in waiting:
            verdicts.settle(code, "left_out", error.cause, str(error))
        return
    run = runs.find(desk.store, desk.market.id, day)
    # A crash may have come between a stock's scoring and its extraction.
    is_resumed = run is not None and run.status != "completed"
    scored = chosen.filter(status="evaluated")["code"].to_list() if is_resumed else []
    usable = []
    for dossier in dossiers.gather_for_model(desk, day, history, scored + waiting):
        if dossier.figures:
            usable.append(dossier)
        elif dossier.code in waiting:
            verdicts.nothing_to_go_on(dossier.code)
    title = f"Evaluating {desk.market.id} {day}"
    with closing(backend), progress(title, len(usable) - len(scored)) as advance:
        ModelNight(desk, day, backend, max_usd, advance).evaluate(usable, playbook, batched=batched)


def _notes(desk: Desk, day: date) -> Iterator[Note]:
    """Read back from the store, so that a rerun that changes nothing says the same."""
    store, market = desk.store, desk.market.id
    chosen = selections.of_day(store, market, "model", day)
    for (cause,), rows in chosen.filter(status="left_out").group_by("cause", maintain_order=True):
        message = f"Stocks left out, which keep their place: {rows.height}. {rows['message'][0]}"
        yield Note("left_out", message, {"count": rows.height, "cause": cause})
    if count := chosen.filter(status="submitted").height:
        message = f"Stocks still in a batch, for a later run to collect: {count}."
        yield Note("batch_out", message, {"count": count}, "info")
    made = evaluations.of_day(store, market, "model", day)
    research = Counter(evaluations.grounds_of(store, each).research for each in made)
    if count := research["failed"]:
        message = f"Stocks scored without web notes, as the research brought none: {count}."
        # An account that does not allow search is refused every night, until its owner is told.
        account = ledger.night_account(market, day, desk.settings.evaluator.budget)
        if cause := ledger.last_rejection(store, account, "researcher"):
            message += f" {cause}"
        yield Note("research_failed", message, {"count": count})
    if (count := research["not_searched"]) and desk.settings.evaluator.search.max_searches:
        message = f"Stocks scored without web search, as the run was for a past day: {count}."
        yield Note("not_searched", message, {"count": count}, "info")
    if count := len(made) - len(evaluations.extractions(store, market, day, day)):
        message = f"Evaluations without themes and competitors: {count}."
        yield Note("extraction_failed", message, {"count": count}, "info")
