"""`bench calibrate`: the invented companies, through the night's own roles, checks and ledger."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from uuid import uuid4

from meigara import clock
from meigara.errors import InputError
from meigara.evaluation import backends
from meigara.evaluation.costs import spending, spending_copy
from meigara.evaluation.costs.ledger import Account
from meigara.evaluation.estimates import obstacle
from meigara.evaluation.own_rubric import load_rubric
from meigara.evaluation.requests.dispatch import Dispatcher
from meigara.evaluation.roles.review import Review
from meigara.evaluation.roles.role_set import RoleSet
from meigara.evaluation.rubric import business_score
from meigara.evaluation.rules import scoring
from meigara.experiments.calibration import accuracy
from meigara.experiments.calibration.accuracy import InventedCompany, ScoredCase
from meigara.experiments.calibration.page import Calibration, Contender
from meigara.experiments.calibration.reading import ReaderAccuracy, try_reader
from meigara.experiments.configurations import changed, described
from meigara.progress import progress
from meigara.settings.markets import MARKET_IDS
from meigara.storage.access import require_store, writing
from meigara.storage.store import Store
from meigara.workspace import Workspace


def calibrate(
    workspace: Workspace, against: Sequence[str], runs: int, max_usd: float
) -> Calibration:
    """Run every case `runs` times with the workspace's settings, and with each set of changes.

    With no changes named, a model's roles are compared with one agent. The configurations that
    cost money get equal shares of `max_usd`, and all of it counts against the month's cap.
    """
    settings = workspace.settings.evaluator
    if not against and settings.track == "model":
        against = ["mode=one-agent" if settings.mode == "roles" else "mode=roles"]
    variants = [workspace, *(changed(workspace, changes) for changes in against)]
    if lacking := next(filter(None, map(obstacle, variants)), None):
        raise InputError(lacking)
    require_store(workspace)
    cases, contenders, today = accuracy.cases(), [], clock.now().date()
    paying = sum(variant.settings.evaluator.track == "model" for variant in variants)
    with (
        writing(workspace, "bench calibrate") as store,
        progress("Calibrating", paying * runs * len(cases)) as advance,
    ):
        spending_copy.reconcile(store)
        for variant, changes in zip(variants, ("", *against), strict=True):
            own, trouble, reader = variant.settings.evaluator, None, ReaderAccuracy()
            name = f"calibration {uuid4().hex[:6]}"
            if own.track == "rules":
                rubric = load_rubric(workspace.home)
                trials = [ScoredCase(x, scoring.baseline(x.dossier, rubric), True) for x in cases]
                trials *= runs
            else:
                account = Account(name, today, max_usd / paying, settings.budget.monthly_usd)
                trials, trouble, reader = _by_model(variant, store, account, cases, runs, advance)
            spent = spending.of_account(store, name)
            contenders.append(Contender(described(own), changes, trials, spent, trouble, reader))
    return Calibration(cases, runs, max_usd, contenders)


def _by_model(
    workspace: Workspace,
    store: Store,
    account: Account,
    cases: Sequence[InventedCompany],
    runs: int,
    advance: Callable[[int], None],
) -> tuple[list[ScoredCase], str | None, ReaderAccuracy]:
    """The trials, and why any are missing: an outage or the cap says nothing of the model."""
    settings, language = workspace.settings.evaluator, workspace.settings.report.language
    role_sets = {
        str(market.id): RoleSet.load(workspace.home, settings, market, language, may_search=False)
        for market in map(workspace.market, MARKET_IDS)
    }
    cases = [case for case in cases for _ in range(runs)]
    reviews = [Review(case.dossier, role_sets[case.dossier.market], case.pages) for case in cases]
    with closing(backends.connect(workspace, settings.backend)) as backend:
        reader = try_reader(workspace, store, backend, account, role_sets, runs)
        Dispatcher(workspace, store, backend, account, lambda _: advance(1)).run(deque(reviews))
    trials, trouble = [], None
    for case, review in zip(cases, reviews, strict=True):
        answer, setback = review.scoring.answer, review.scoring.setback
        if answer:
            assessment = answer.result.assessment
            statuses = [claim.status for claim in assessment.grounds.evidence]
            score, at_once = business_score(assessment.scores), not review.refusals
            trials.append(
                ScoredCase(case, score, at_once, len(statuses), statuses.count("verified"))
            )
        elif setback and setback.cause in ("invalid", "refusal"):
            trials.append(ScoredCase(case, None, False))
        elif setback:
            trouble = trouble or setback.message
    return trials, trouble, reader
