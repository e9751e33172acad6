"""The action that has a note written on one company."""

from dataclasses import replace

from pydantic import Field

from meigara.assistant.tools import (
    OUTSIDE,
    ActionOutcome,
    OfStock,
    PlannedAction,
    Scope,
    outside,
    stored_day,
    tool,
)
from meigara.errors import InputError
from meigara.evaluation.messages import Setback
from meigara.evaluation.notes import asking
from meigara.evaluation.notes.note import CompanyNote
from meigara.pages.company.note import latest_section
from meigara.render.data import as_outline
from meigara.render.page import Page
from meigara.storage.access import writing


class _Review(OfStock):
    question: str = Field(default="", max_length=asking.LONGEST_QUESTION)


def review_stock(scope: Scope, asked: _Review) -> PlannedAction:
    """Have a one-page note written on a stock from its filings, figures, peers and price, with an
    optional question. It may cost money and take minutes. It enters no score."""
    context, stock = scope.find(asked.market, asked.stock)
    code, day, words = stock.company.code, stored_day(context).day, context.words
    plan = asking.plan(context, day, code, asked.question)
    if isinstance(plan, str):
        raise InputError(words(f"notes.{plan}", code=code, day=day))

    def done(note: CompanyNote) -> ActionOutcome:
        outline = as_outline(Page("", words, [latest_section(note, None, words)]), OUTSIDE)
        return ActionOutcome("done", f"{code} has a note for {day}.", {"note": outline["note"]})

    def perform() -> ActionOutcome:
        with writing(scope.workspace, "mcp review_stock") as store:
            result = asking.write(replace(context, store=store), plan).result
        if isinstance(result, Setback):
            said = f"No note on {code} was written ({result.cause})."
            return ActionOutcome("failed", said, {"why": outside(result.message)})
        return done(result)

    question, judge = plan.brief.question, plan.role_set.scorer.origin.model
    asks = f" It is asked: {question}" if question else ""
    return PlannedAction(
        "review_stock",
        {"market": context.market.id, "stock": code, "date": str(day), "question": question},
        f"Have {judge} write a note on {stock} for {day}, spending at most "
        f"${plan.max_usd:.2f}.{asks}",
        perform,
        done(plan.found) if plan.found else None,
        plan.max_usd,
    )


TOOLS = (tool("act", _Review, review_stock),)
