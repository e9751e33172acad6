"""What evaluations would cost, and what would keep a model from being asked. Nothing is sent."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date

from meigara.evaluation import backends, dossiers
from meigara.evaluation.backends import BatchBackend
from meigara.evaluation.costs import ledger
from meigara.evaluation.messages import UnavailableError
from meigara.evaluation.reader.stored import reading_of
from meigara.evaluation.requests.model_night import (
    account_for,
    refuse_if_too_old,
    role_set_for,
)
from meigara.evaluation.roles.review import Review
from meigara.evaluation.roles.role_set import RoleSet
from meigara.market.history import MarketHistory
from meigara.settings.markets import MARKET_IDS
from meigara.storage.access import MarketContext
from meigara.workspace import Workspace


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
    """The likely cost of evaluating `codes` on `day`."""
    settings = context.settings.evaluator
    account = account_for(context, day, is_first_pass=is_first_pass)
    left = ledger.balance(context.store, account).left
    if context.track == "rules":
        return CostEstimate(dict.fromkeys(codes, 0.0), 0, left, len(codes))
    try:
        if not is_day_asked:
            refuse_if_too_old(context, day, is_first_pass=is_first_pass)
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
