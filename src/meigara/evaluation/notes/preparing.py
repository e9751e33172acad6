"""Gathering what notes are written from, and pricing them. Nothing here sends or stores."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from meigara.evaluation import backends, dossiers
from meigara.evaluation.costs import ledger
from meigara.evaluation.costs.pricing import Tariff
from meigara.evaluation.messages import Request
from meigara.evaluation.notes import price
from meigara.evaluation.notes.brief import Brief
from meigara.evaluation.notes.writing import Writing
from meigara.evaluation.reader.stored import reading_of, texts_of
from meigara.evaluation.requests import limits
from meigara.evaluation.roles.role_set import RoleSet
from meigara.market.history import MarketHistory
from meigara.screening.tables import QUANT_SCORES
from meigara.storage.access import MarketContext


class Cost(NamedTuple):
    """US dollars without retries: what is likely, and what would be reserved."""

    likely: float
    greatest: float


def roles_for(context: MarketContext, *, with_reader: bool) -> RoleSet:
    """The writer, and the reader if it is wanted."""
    settings = limits.with_room(context.store, context.settings.evaluator)
    home, language = context.workspace.home, context.settings.report.language
    return RoleSet.for_notes(home, settings, context.market, language, with_reader=with_reader)


def gather(
    context: MarketContext, day: date, history: MarketHistory, codes: Sequence[str]
) -> list[Brief]:
    """The briefs of those of some stocks that were listed on `day`, from what was known then."""
    scores = context.store.daily.read(QUANT_SCORES, context.market.id, day)
    listed, briefs = [code for code in codes if code in scores["code"]], []
    for dossier in dossiers.gather_for_model(context, day, history, listed, with_last_view=False):
        prices = price.peer_prices(scores, dossier.sector, dossier.peer_names)
        peers = {code: own | prices.get(code, {}) for code, own in dossier.peers.items()}
        own = price.own_price(scores.filter(code=dossier.code).row(0, named=True))
        # Why the rotation chose a stock is no part of a note, and may tell that it is watched.
        told = replace(dossier, peers=peers, why_chosen=None)
        briefs.append(Brief(told, own, texts_of(context, day, dossier.code)))
    return briefs


def writing_of(
    context: MarketContext, brief: Brief, role_set: RoleSet, occasion: str | None = None
) -> Writing:
    """A note that is yet to be written, with what the reader has already stored for it."""
    filings = None if brief.is_whole else reading_of(context, brief.dossier, role_set)
    return Writing(brief, role_set, filings, occasion)


def cost_of(context: MarketContext, requests: Iterable[Request]) -> Cost:
    """Raises `UnavailableError` if the backend could not be asked at all."""
    settings, requests = context.settings.evaluator, list(requests)
    tariff, geo_factor = Tariff(settings), ledger.geo_factor(context.store, settings.backend)
    with closing(backends.connect(context.workspace, settings.backend)) as backend:
        greatest = backend.reserve_factor * sum(map(tariff.greatest, requests))
    return Cost(geo_factor * sum(map(tariff.likely, requests)), geo_factor * greatest)
