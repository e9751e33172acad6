"""One stock's page: where it stands and why, then its past."""

from datetime import timedelta

import polars as pl
import streamlit as st

from meigara.pages import sentences
from meigara.pages.company import history
from meigara.pages.company.explanation import read_explanation
from meigara.pages.company.prices import read_closes
from meigara.pages.ranking import PARTS
from meigara.pages.stored_day import StoredDay
from meigara.signals.steps import shown_charts
from meigara.storage import lookup
from meigara.storage.access import MarketContext
from meigara.web import charts
from meigara.web.cache import ranking_of
from meigara.web.screen import Screen

_SINCE = (1, 5, 20, 60)
_YEARS = {"1y": 1, "3y": 3, "5y": 5}
_LONGEST_SEARCH = 200


def show(screen: Screen, context: MarketContext, day: StoredDay) -> None:
    """The stock that the address names by code or name, or else whom it may mean."""
    code = find(screen, context, day)
    if code is None:
        return
    since = day.earlier(screen.chosen("since", _SINCE))
    explanation = read_explanation(day, code, since, ranking_of(context, day, since))
    screen.title(sentences.label(explanation.stock, screen.words))
    screen.html("stock", explanation=explanation, spans=_SINCE)
    _show_history(screen, context, day, code)
    screen.html(
        "stock_past",
        explanation=explanation,
        quarters=history.read_quarters(day, code).reverse().to_dicts(),
        cards=history.read_cards(day, explanation.stock),
    )


def find(screen: Screen, context: MarketContext, day: StoredDay) -> str | None:
    """The code of a stock listed on the day. Without one, this says why and offers others."""
    text = screen.address.get("code", "")[:_LONGEST_SEARCH]
    if text in day.scores["code"]:
        return text
    directories = lookup.directories(context.workspace, context.store, None)
    found = lookup.matches(directories, text)
    own = next((each.company for each in found if each.market == day.market.id), None)
    if own and own.code in day.scores["code"]:
        return own.code
    offered = [each for each in found if each.company != own] or [
        lookup.FoundStock(each.market, near)
        for each in directories
        for near in each.nearest(text, 10)
    ]
    listing = day.listings.filter(code=own.code).tail(1).to_dicts() if own else []
    delisted_on = listing[0]["delisted_on"] if listing else None
    screen.html("unknown", text=text, own=own, day=day, delisted_on=delisted_on, offered=offered)
    return None


def _show_history(screen: Screen, context: MarketContext, day: StoredDay, code: str) -> None:
    """The close over some years, or with a shown signal's lines over its own span; then scores."""
    drawn = shown_charts(context, code, day.day, screen.words.language)
    signals = {f"signal{number}": each for number, each in enumerate(drawn, 1)}
    offered = {key: screen.say("years", count=years) for key, years in _YEARS.items()}
    offered = {key: each.title for key, each in signals.items()} | offered
    chart = screen.chosen("chart", list(offered))
    screen.html("stock_charts", offered=offered, chart=chart)
    title = screen.say("chart.price", currency=screen.words.currency)
    first = day.day - timedelta(days=365 * _YEARS.get(chart, 1))
    if signal := signals.get(chart):
        charts.lines(title, signal.rows, signal.labels, band=signal.band)
    elif (closes := read_closes(day.as_of, [code], first)).height:
        charts.lines(title, closes, {"close": screen.words("column.close")})
    _show_scores(screen, history.read_scores(day, code, first))


def _show_scores(screen: Screen, scores: pl.DataFrame) -> None:
    words = screen.words
    title, quant = screen.say("chart.scores"), {"quant_score": words("column.quant")}
    if not scores["rank"].count():
        return charts.lines(title, scores, quant)
    parts = {f"{part}_score": words(f"column.{part}") for part in PARTS}
    left, right = st.columns(2)
    with left:
        charts.lines(title, scores, {"total": words("column.total")} | parts | quant)
    with right:
        charts.lines(words("column.rank"), scores, {"rank": words("column.rank")}, is_rank=True)
