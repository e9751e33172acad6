"""The action that sends. Code writes every word, so code can tell what a message gives away."""

import hashlib
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import Field

from meigara.assistant.tools import (
    ActionOutcome,
    InMarket,
    Json,
    PlannedAction,
    Scope,
    StockName,
    fingerprint,
    stored_day,
    tool,
)
from meigara.errors import InputError
from meigara.evaluation import evaluations
from meigara.notify import messages, outbox
from meigara.notify.outbox import Notification
from meigara.pages import sentences
from meigara.pages.company.cards import read_card
from meigara.pages.ranking import read_ranking
from meigara.pages.stored_day import StoredDay
from meigara.render.wording import Wording
from meigara.storage import reports
from meigara.storage.access import MarketContext, writing

_PRIVATE = {
    "digest": "the person's holdings and licensed market data",
    "watchlist": "the person's holdings",
    "stock": "licensed market data",
}


class _Send(InMarket):
    to: str = Field(max_length=40, description="A recipient's label, as `status` lists them.")
    content: Literal["digest", "stock", "watchlist", "status"]
    stock: StockName | None = None


def send_report(scope: Scope, asked: _Send) -> PlannedAction:
    """Send the latest day's digest, one stock's newest evaluation, the watchlist, or only the
    run's status. Meigara writes the text. It cannot be taken back, and the same text goes once."""
    target = scope.recipient(asked.to)
    if (asked.content == "stock") != bool(asked.stock):
        raise InputError('Give `stock` with content "stock", and with no other.')
    context, stock = (
        scope.find(asked.market, asked.stock)
        if asked.stock
        else (scope.context(asked.market), None)
    )
    today, code = stored_day(context), stock.company.code if stock else None
    body, file = _message(today, asked.content, code, context.words)
    arguments: Json = {"market": context.market.id, "date": str(today.day), "to": asked.to}
    arguments |= {"content": asked.content, "stock": code}
    intent = fingerprint(body + scope.salt, arguments)
    earlier = _earlier(context, today.day, asked.to, intent)

    def perform() -> ActionOutcome:
        with writing(scope.workspace, "mcp send_report") as store:
            locked = replace(context, store=store)
            sent = messages.send_requested(
                locked, today.day, asked.to, body, intent=intent, attachment=file
            )
        return _outcome(sent)

    return PlannedAction(
        "send_report",
        arguments,
        f"Send the {asked.content} message of {stock or context.market.id} to {asked.to}.",
        perform,
        _outcome(earlier) if earlier and earlier.status in ("sent", "unknown") else None,
        discloses=None if target.own else _PRIVATE.get(asked.content),
    )


def _message(
    today: StoredDay, content: str, code: str | None, words: Wording
) -> tuple[str, Path | None]:
    """The body, and the file that goes with it."""
    if content == "status":
        market = words(f"market.{today.market.id}")
        return words("assistant.completed", market=market, day=today.day), None
    if content == "digest":
        report = reports.latest(today.store, today.market.id, today.day)
        if report is None:
            raise InputError(f"{today.day} has no report. Run that day again to write one.")
        return report.digest, Path(report.html_path)
    lines = _stock_lines(today, code, words) if code else _watchlist_lines(today, words)
    return "\n".join([*lines, words("report.not_advice")]), None


def _stock_lines(today: StoredDay, code: str, words: Wording) -> list[str]:
    ranking = read_ranking(today)
    stock = ranking.by_code.get(code)
    made = evaluations.of_stock(today.store, today.market.id, today.run.track, code, today.day)
    # The newest may have been made since the day was ranked.
    card = (
        read_card(today, replace(stock, last_evaluated_on=made[0].date)) if stock and made else None
    )
    if not (stock and card):
        raise InputError(f"{code} has no evaluation to send. Have it evaluated first.")
    card = card.worded(words)
    is_ranked = card.evaluation.date == stock.last_evaluated_on
    return [
        sentences.label(stock, words),
        sentences.verdict(card, words),
        sentences.standing(stock, ranking, words)
        if is_ranked
        else words("assistant.not_ranked_yet"),
        card.evaluation.summary,
        *sentences.findings(card, words),
    ]


def _watchlist_lines(today: StoredDay, words: Wording) -> list[str]:
    ranking = read_ranking(today)
    lines = [
        f"• {sentences.label(stock, words)}: {sentences.standing(stock, ranking, words)}"
        for stock in ranking.stocks
        if stock.is_watched
    ]
    return [words("section.watchlist"), *(lines or [words("stock.none_watched")])]


def _earlier(context: MarketContext, day: date, label: str, intent: str) -> Notification | None:
    key = hashlib.sha256(intent.encode()).hexdigest()
    return outbox.find(
        context.store, outbox.Letter(context.market.id, day, "requested", label, key, "")
    )


def _outcome(message: Notification) -> ActionOutcome:
    to = message.target
    if message.status == "sent":
        return ActionOutcome("done", f"The message reached `{to}`.")
    if message.status == "unknown":
        said = f"It is unknown whether the message reached `{to}`: {message.cause}."
        return ActionOutcome(
            "unknown", f"{said} Ask the person to look, and use escalate to say so."
        )
    again = " The next run tries it again." if message.is_due else ""
    return ActionOutcome("failed", f"The message did not reach `{to}`: {message.cause}.{again}")


TOOLS = (tool("act", _Send, send_report),)
