"""One company: where it stands and why, then its past."""

from math import nan

from meigara.pages.company.explanation import read_explanation
from meigara.pages.company.history import read_past
from meigara.pages.company.mine import read_mine
from meigara.pages.company.page import company_page
from meigara.portfolio import watchlist
from meigara.render.page import Link
from meigara.screening.checks.reading import sound_statements
from meigara.settings.markets import MARKET_IDS
from meigara.web.address import Address
from meigara.web.finding import listed_code
from meigara.web.view import Action, Choice, View
from meigara.web.visit import Visit
from meigara.workspace import Workspace


def show(visit: Visit) -> View:
    """The stock that the address names by code or name, or else whom it may mean."""
    if isinstance(code := listed_code(visit), View):
        return code
    day, words = visit.day, visit.words
    spans = {days: words("dashboard.days", count=days) for days in (1, 5, 20, 60)}
    back = visit.address.chosen("since", spans)
    since, asked = day.earlier(back) if back > 1 else None, (day.day, code, words.language)
    # The check has a large fixed cost, so it is run once for all companies.
    statements = visit.remembered(
        ("statements", day.day), lambda: sound_statements(day.as_of, blank=nan)
    ).filter(code=code)
    explained = visit.remembered(
        ("explanation", back, *asked),
        lambda: read_explanation(day, code, since, visit.ranking(since), statements.fill_nan(None)),
    )
    past = visit.remembered(("past", *asked), lambda: read_past(day, explained.stock, statements))
    is_watched = code in watchlist.codes(visit.store, visit.market)
    star = Action(
        words("dashboard.unwatch" if is_watched else "dashboard.watch"),
        {"market": visit.market, "code": code, "watch": "no" if is_watched else "yes"},
    )
    return View(
        company_page(explained, words, past, read_mine(day, code)),
        actions=[star],
        choices=[Choice("since", spans, back, words("dashboard.since"), section="movement")],
        chart_range="1y",
    )


def post(workspace: Workspace, address: Address) -> Link:
    """Star the stock, or take its star away, as `meigara watch` does."""
    from meigara.portfolio import watch

    change = watch.remove if address.get("watch") == "no" else watch.add
    change(workspace, address.chosen("market", MARKET_IDS), [address.get("code", "")])
    return address.changed(watch=None)
