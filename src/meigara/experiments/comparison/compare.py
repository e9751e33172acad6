"""Reviewing the user's own stocks under two configurations. Only the ledger is written."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from uuid import uuid4

from meigara import clock
from meigara.errors import InputError
from meigara.evaluation import backends, dossiers
from meigara.evaluation.costs import spending, spending_copy
from meigara.evaluation.costs.ledger import Account
from meigara.evaluation.dossier import Dossier
from meigara.evaluation.estimates import obstacle
from meigara.evaluation.own_rubric import load_rubric
from meigara.evaluation.requests.dispatch import Dispatcher
from meigara.evaluation.roles.review import Review
from meigara.evaluation.roles.role_set import RoleSet
from meigara.evaluation.rubric import business_score
from meigara.evaluation.rules import scoring
from meigara.experiments.comparison.agreement import agreement
from meigara.experiments.comparison.page import Comparison, Side
from meigara.experiments.configurations import changed, described
from meigara.pages.ranking import read_ranking
from meigara.pages.stored_day import StoredDay
from meigara.progress import progress
from meigara.screening.checks.reading import sound_history
from meigara.screening.staging import by_todays_method
from meigara.settings.markets import MARKET_IDS, MarketId
from meigara.storage import runs
from meigara.storage.access import MarketContext, require_store, writing
from meigara.workspace import Workspace


def compare(
    workspace: Workspace, market: MarketId | None, against: str, stocks: int, max_usd: float
) -> Comparison:
    """Score the watched stocks, then the best ranked, as of the latest completed day, twice.

    The configurations that cost money get equal shares of `max_usd`, and all of it counts against
    the month's cap. The second is given only the stocks that the first got to.
    """
    variants = {"": workspace, against: changed(workspace, against)}
    if lacking := next(filter(None, map(obstacle, variants.values())), None):
        raise InputError(lacking)
    require_store(workspace)
    paying = sum(each.settings.evaluator.track == "model" for each in variants.values())
    with writing(workspace, "bench compare") as store:
        spending_copy.reconcile(store)
        with_runs = (each for each in MARKET_IDS if runs.latest_completed(store, each))
        exchange = workspace.market(market or next(with_runs, MARKET_IDS[0]))
        today = StoredDay.of(store, exchange, workspace.settings)
        chosen = _own_stocks(MarketContext(workspace, store, exchange), today, stocks)
        sides, left = [], chosen
        with progress("Comparing", paying * len(chosen)) as advance:
            for changes, variant in variants.items():
                context = MarketContext(variant, store, exchange)
                sides.append(_side(context, changes, left, max_usd / max(paying, 1), advance))
                left = [each for each in left if each.code in sides[-1].finished]
        names = {each.code: today.names.get(each.code, "") for each in chosen}
    first, second = sides
    agreed = agreement(first.scores, second.scores, load_rubric(workspace.home))
    return Comparison(exchange.id, today.day, names, max_usd, (first, second), agreed)


def _own_stocks(context: MarketContext, today: StoredDay, count: int) -> list[Dossier]:
    """Without their previous evaluation, which would pull both sides towards one score."""
    candidates = (each for each in read_ranking(today).stocks if each.is_watched or each.passes)
    # Some spare ones, for those that have no statements.
    first = sorted(candidates, key=lambda each: not each.is_watched)[: 2 * count + 10]
    codes, history = [x.code for x in first], sound_history(context.as_of(today.day), today.day)
    with by_todays_method(context, today.day):
        gathered = dossiers.gather_for_model(
            context, today.day, history, codes, with_last_view=False
        )
    usable = [each for each in gathered if each.figures]
    if not usable:
        raise InputError(f"No watched or passing stock had statements on {today.day}.")
    return usable[:count]


def _side(
    context: MarketContext,
    changes: str,
    stocks: Sequence[Dossier],
    cap_usd: float,
    advance: Callable[[int], None],
) -> Side:
    workspace, settings = context.workspace, context.settings.evaluator
    name = f"comparison {uuid4().hex[:6]}"
    if settings.track == "rules":
        rubric = load_rubric(workspace.home)
        by_rules = {each.code: scoring.baseline(each, rubric) for each in stocks}
        return Side(
            described(settings), changes, by_rules, spending.of_account(context.store, name)
        )

    language = context.settings.report.language
    roles = RoleSet.load(workspace.home, settings, context.market, language, may_search=True)
    reviews = [Review(each, roles) for each in stocks]
    account = Account(name, clock.now().date(), cap_usd, settings.budget.monthly_usd)
    with closing(backends.connect(workspace, settings.backend)) as backend:
        dispatcher = Dispatcher(workspace, context.store, backend, account, lambda _: advance(1))
        dispatcher.run(deque(reviews))
    finished: dict[str, float | None] = {}
    statuses, trouble = list[str](), None
    for review in reviews:
        if answer := review.scoring.answer:
            assessment = answer.result.assessment
            finished[review.dossier.code] = business_score(assessment.scores)
            statuses += [claim.status for claim in assessment.grounds.evidence]
        elif setback := review.scoring.setback:
            trouble = trouble or setback.message
            if setback.is_failure:
                finished[review.dossier.code] = None
    spent = spending.of_account(context.store, name)
    claims = (len(statuses), statuses.count("verified"))
    return Side(described(settings), changes, finished, spent, *claims, trouble)
