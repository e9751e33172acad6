"""What `meigara thesis` does, and what it answers."""

from collections.abc import Sequence
from datetime import date

from meigara.errors import InputError
from meigara.market.exchange import MARKETS
from meigara.market.names import Company
from meigara.portfolio.theses import theses
from meigara.portfolio.theses.page import remarks, theses_page
from meigara.render.page import Page
from meigara.render.wording import Wording
from meigara.screening.formulas.by_stock import Answers, Question
from meigara.screening.formulas.formula import parse
from meigara.screening.formulas.own_metrics import own_formulas
from meigara.settings.markets import MarketId
from meigara.storage import lookup
from meigara.storage.access import MarketContext, reading, writing
from meigara.storage.store import Store
from meigara.workspace import Workspace


def add(
    workspace: Workspace, market: MarketId | None, stock: str, text: str, unless: Sequence[str]
) -> list[str]:
    """Add a thesis, and say which of its tripwires are not false today."""
    Store.require(workspace.data_dir)
    with writing(workspace, "thesis") as store, store.database.transaction():
        found = lookup.find_stock(workspace, store, market, stock)
        context = MarketContext(workspace, store, workspace.market(found.market))
        words, code = _words(workspace, found.market), found.company.code
        number = theses.add(context, code, text, unless)
        (thesis,) = (each for each in theses.read(context, date.max, code) if each.id == number)
        own = own_formulas(workspace.settings)
        said = [words("thesis.added", number=number, stock=found.company.label(words.language))]
        said += [remark for each in thesis.tripwires for remark in remarks(each, own, words)]
        if day := context.as_of(date.max).latest_priced_day():
            formulas = (parse(each, "truth", own) for each in unless)
            asked = [Question(day, code, each) for each in formulas if not each.needs_night]
            for (*_, formula), truth in zip(asked, Answers(context).to(asked), strict=True):
                if truth is not False:
                    key = "thesis.is_true" if truth else "thesis.is_unknown"
                    said.append(words(key, formula=formula.text, day=day))
    return said


def remove(
    workspace: Workspace, market: MarketId | None, stock: str | None, numbers: Sequence[int]
) -> str:
    """Remove theses by their numbers, or a stock's only one."""
    Store.require(workspace.data_dir)
    words = _words(workspace, market)
    with writing(workspace, "thesis") as store:
        if stock:
            found = lookup.find_stock(workspace, store, market, stock)
            context = MarketContext(workspace, store, workspace.market(found.market))
            own = [each.id for each in theses.read(context, date.max, found.company.code)]
            if others := [number for number in numbers if number not in own]:
                raise InputError(
                    f"{found.company.code} has no thesis {others[0]}. "
                    "`meigara thesis list` shows them."
                )
            if own[1:] and not numbers:
                raise InputError(words("thesis.several", stock=found.company, numbers=own))
            numbers = numbers or own
        if not numbers:
            raise InputError("No thesis was named. `meigara thesis list` shows them.")
        theses.remove(store, numbers)
    return words("thesis.removed", numbers=list(numbers))


def listed(workspace: Workspace, market: MarketId | None) -> Page:
    """Every thesis, by market and code."""
    with reading(workspace) as store:
        found = []
        for each in lookup.directories(workspace, store, market):
            context = MarketContext(workspace, store, workspace.market(each.market))
            words = _words(workspace, each.market)
            for thesis in theses.read(context, date.max):
                company = each.companies.get(thesis.code, Company(thesis.code, ""))
                found.append((each.market, company.label(words.language), thesis, words))
    return theses_page(found, own_formulas(workspace.settings), _words(workspace, market))


def _words(workspace: Workspace, market: MarketId | None) -> Wording:
    return Wording(workspace.settings.report.language, MARKETS[market or "jp"].currency.code)
