"""A note that the user asks for: first its plan and price, then its writing."""

import math
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal, NamedTuple

from meigara.errors import InputError
from meigara.evaluation.costs import accounts, ledger
from meigara.evaluation.messages import Setback
from meigara.evaluation.notes import preparing, stored
from meigara.evaluation.notes.brief import Brief
from meigara.evaluation.notes.buying import buy
from meigara.evaluation.notes.note import CompanyNote
from meigara.evaluation.reader import parts
from meigara.evaluation.roles.forms import one_line
from meigara.evaluation.roles.role_set import RoleSet
from meigara.screening.checks.reading import sound_history
from meigara.screening.staging import by_todays_method
from meigara.storage.access import MarketContext

LONGEST_QUESTION = 1000
# A request costs about a third of its greatest, so this leaves room for the corrective retries.
_ROOM_FOR_RETRIES = 2

# Why there can be no note: the backend is `rules`, or there are neither figures nor filings.
Declined = Literal["rules", "nothing"]


@dataclass(frozen=True)
class Plan:
    """A note that can be had. One that is `found` costs nothing; else `max_usd` is never passed."""

    brief: Brief
    role_set: RoleSet
    found: CompanyNote | None = None
    likely_usd: float = 0
    max_usd: float = 0
    left_usd: float = 0


class Outcome(NamedTuple):
    """The note, or why there is none, and what this attempt cost."""

    result: CompanyNote | Setback
    spent_usd: float


def plan(context: MarketContext, day: date, code: str, question: str = "") -> Plan | Declined:
    """It only reads. Filings too long for one request reach the writer as the reader's notes."""
    question = context.workspace.redact(one_line(question.encode(errors="replace").decode()))
    if len(question) > LONGEST_QUESTION:
        raise InputError(f"A question may have {LONGEST_QUESTION:,} characters at most.")
    with by_todays_method(context, day):
        briefs = preparing.gather(context, day, sound_history(context.as_of(day), day), [code])
    if not briefs:
        raise InputError(f"{code} was not listed on {day}, so no note can be written.")
    if briefs[0].is_empty:
        return "nothing"
    if context.track == "rules":
        return "rules"
    size = sum(parts.size_of(text.passages) for text in briefs[0].texts)
    is_whole = size <= context.settings.evaluator.notes.whole_bytes
    brief = replace(briefs[0], is_whole=is_whole, question=question)
    role_set = preparing.roles_for(context, with_reader=not is_whole)
    writing = preparing.writing_of(context, brief, role_set)
    if found := stored.answering(context.store, writing.request_key):
        return Plan(brief, role_set, found)
    cost = preparing.cost_of(context, writing.requests_to_come())
    left = ledger.balance(context.store, _account(context, day)).left
    if cost.greatest > left:
        raise InputError(
            f"The note needs room for ${cost.greatest:.2f}, and the month's cap leaves "
            f"${left:.2f}. Raise evaluator.budget.monthly_usd, or wait for the next month."
        )
    most = min(left, math.ceil(100 * _ROOM_FOR_RETRIES * cost.greatest) / 100)
    return Plan(brief, role_set, None, cost.likely, most, left)


def write(context: MarketContext, planned: Plan) -> Outcome:
    """Carry out a plan under the lock. Another process may have written the same note meanwhile."""
    store, writing = context.store, preparing.writing_of(context, planned.brief, planned.role_set)
    if found := stored.answering(store, writing.request_key):
        return Outcome(found, 0)
    accounts.put_right(context)
    account = _account(context, planned.brief.dossier.date)
    before = ledger.balance(store, account).spent
    (result,) = buy(context, replace(account, cap_usd=before + planned.max_usd), [writing])
    return Outcome(result, round(ledger.balance(store, account).spent - before, 9))


def _account(context: MarketContext, day: date) -> ledger.Account:
    """Apart from the night's, whose cap a question must not use up."""
    monthly = context.settings.evaluator.budget.monthly_usd
    return ledger.Account(f"{context.market.id} {day} review", day, math.inf, monthly)
