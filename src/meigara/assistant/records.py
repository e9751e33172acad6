"""The reading tools about Meigara itself: its record, its costs and its health."""

from dataclasses import asdict
from typing import Literal

from pydantic import Field

from meigara.assistant import intents
from meigara.assistant.stored import approvals
from meigara.assistant.tools import Day, InMarket, Json, Paged, Scope, outside, tool
from meigara.evaluation.costs.spending import Tally, read_spending
from meigara.learning.gate.reading import read_gate
from meigara.learning.gate.text import gate_advice, gate_line, gate_outcome
from meigara.learning.scorecard.page import Layout
from meigara.learning.scorecard.reading import read_scorecard
from meigara.night.health.status import MarketStatus, read_status
from meigara.night.verify import verify_day

_MOST_LISTED = 10


class _Scorecard(InMarket):
    horizon: Literal[5, 20, 60] = Field(default=20, description="Trading days of a return.")


class _Costs(Paged):
    month: Day | None = Field(default=None, description="Any day in it. Default: this month.")


def scorecard(scope: Scope, asked: _Scorecard) -> Json:
    """Whether the scores have predicted returns so far, and the gate's checklist for ranking by
    learned weights."""
    context = scope.context(asked.market)
    may_know = "portfolio" in context.settings.assistant.reads
    card, words = read_scorecard(context, asked.horizon, with_holdings=may_know), context.words
    gate = read_gate(context, verify_day)
    return {
        **{"market": card.market, "from": card.first_day, "to": card.last_day},
        "horizon": card.horizon,
        "answers": [asdict(answer) for answer in Layout(card, words).answers()],
        "gate": {
            "is_open": gate.is_open,
            "is_applied": gate.is_applied,
            "checklist": [": ".join(gate_line(line, words)) for line in gate.lines],
            "weights": {"fixed": gate.fixed, "learned": gate.learned},
            "advice": [gate_outcome(gate, words), *gate_advice(gate, words)],
        },
    }


def costs(scope: Scope, asked: _Costs) -> Json:
    """A month's model spending in US dollars against the caps, and each night's, newest first."""
    markets = [context.market.id for context in scope.contexts(asked.market)]
    settings = scope.workspace.settings
    spending = read_spending(scope.store, settings, asked.month)
    nights = [night for night in reversed(spending.by_day) if night.name.split()[0] in markets]
    return {
        "month": f"{spending.month:%Y-%m}",
        # The month's cap is shared, so its use is given whole, whatever the profile's markets.
        "workspace_spent_usd": spending.total.cost_usd,
        "workspace_forecast_usd": spending.forecast_usd,
        "budget": settings.evaluator.budget.model_dump(),
        **asked.page("nights", nights, _night),
    }


def status(scope: Scope, asked: InMarket) -> Json:
    """The last runs, the age of the data, problems, and your own profile: the actions, markets,
    recipients and money that you have, and how your requests for approval stand."""
    markets = (
        [context.market.id for context in scope.contexts(asked.market)]
        if asked.market
        else scope.markets
    )
    read, profile = read_status(scope.workspace, scope.store), scope.workspace.settings.assistant
    unsent = [m for m in read.unsent if m.market in markets and m.target in scope.recipients]
    problems = [f"{p.message} {p.mend}" for p in read.problems if p.market in (None, *markets)]
    requests = [a for a in approvals(scope.store) if a.market in (None, *markets)]
    return {
        "markets": [_market(each) for each in read.markets if each.market in markets],
        "is_scheduled": read.is_serving,
        "last_backup_at": read.last_backup.taken_at if read.last_backup else None,
        # A problem may quote what a model or a service answered.
        "problems": outside(problems) if problems else [],
        "undelivered": [
            {
                name: getattr(message, name)
                for name in ("market", "date", "kind", "target", "status")
            }
            for message in unsent[-_MOST_LISTED:]
        ],
        "profile": {
            "actions": profile.actions,
            "markets": profile.markets,
            "recipients": {
                label: {"is_own": target.own}
                for label, target in scope.recipients.items()
                if label in profile.recipients
            },
            "left_of_ceiling_usd": intents.left_usd(scope.store, profile),
            "approval_above_usd": profile.approval_above_usd,
        },
        "approvals": [
            {"id": each.id, "tool": each.tool, "arguments": each.arguments, "status": each.standing}
            for each in requests[-_MOST_LISTED:]
        ],
    }


def _night(night: Tally) -> Json:
    counts = {name: getattr(night, name) for name in ("cost_usd", "requests", "failed", "searches")}
    return {"night": night.name, **counts}


def _market(market: MarketStatus) -> Json:
    facts = ("market", "latest_completed", "due_day", "next_run_at", "newest_prices")
    return {
        **{name: getattr(market, name) for name in facts},
        "backlog": market.backlog.waiting if market.backlog else None,
        "last_runs": [
            {"date": run.date, "status": run.status, "step": run.step} for run in market.last_runs
        ],
    }


TOOLS = (
    tool("read", _Scorecard, scorecard),
    tool("read", _Costs, costs),
    tool("read", InMarket, status),
)
