"""Having notes written within an account's caps."""

from collections import deque
from collections.abc import Sequence
from contextlib import closing

from meigara import clock
from meigara.evaluation import backends
from meigara.evaluation.costs.ledger import Account
from meigara.evaluation.messages import Setback
from meigara.evaluation.notes import stored
from meigara.evaluation.notes.note import PARTS, CompanyNote
from meigara.evaluation.notes.writing import Writing
from meigara.evaluation.requests.dispatch import Dispatcher
from meigara.evaluation.roles.review import Review
from meigara.storage.access import MarketContext


def buy(
    context: MarketContext, account: Account, writings: Sequence[Writing]
) -> list[CompanyNote | Setback]:
    """What came of each, in order. After an outage no more are begun.

    A note is stored in the transaction that stores its reply, so none that was paid for is lost.
    """
    store, name = context.store, context.settings.evaluator.backend
    codes = [writing.dossier.code for writing in writings]
    spent_before = {code: stored.spent_on_stock(store, account.name, code) for code in codes}
    outcomes: dict[str, CompanyNote | Setback] = {}

    def keep(writing: Review) -> None:
        assert isinstance(writing, Writing)
        code, setback = writing.dossier.code, writing.scoring.setback
        if writing.scoring.answer:
            cost = stored.spent_on_stock(store, account.name, code) - spent_before[code]
            outcomes[code] = note = _note(writing, name, round(cost, 9))
            stored.add(store, note)
        elif setback:
            outcomes[code] = setback
            if setback.cause == "outage":
                dispatcher.stop = setback

    with closing(backends.connect(context.workspace, name)) as backend:
        dispatcher = Dispatcher(context.workspace, store, backend, account, keep)
        for writing in writings:
            if writing.is_decided:
                keep(writing)
        dispatcher.run(deque(each for each in writings if not each.is_decided))
    return [outcomes[code] for code in codes]


def _note(writing: Writing, backend: str, cost_usd: float) -> CompanyNote:
    answer, brief = writing.scoring.answer, writing.brief
    assert answer
    form, claims = answer.result
    return CompanyNote(
        market=brief.dossier.market,
        date=brief.dossier.date,
        code=brief.dossier.code,
        occasion=writing.occasion,
        question=brief.question,
        summary=form.summary,
        answer=form.answer if brief.question else "",
        **{name: getattr(form, name) for name in PARTS},
        evidence=claims,
        filings=brief.sources(),
        filings_given=brief.filings_given,
        backend=backend,
        model=answer.origin.model,
        prompt_version=answer.origin.prompt_version,
        cost_usd=cost_usd,
        written_at=clock.now(),
        disclosures_key=brief.disclosures_key,
        request_key=writing.request_key,
    )
