"""Read model: the news of the stocks that the user follows. It needs no stored night."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import polars as pl

from meigara.filings.as_of import FilingsAsOf
from meigara.filings.news import FilingNews, filing_news, gravest_first
from meigara.pages.attention.ranking import Followed
from meigara.pages.disclosures import read_disclosures
from meigara.portfolio.positions import read_quotes, stakes
from meigara.portfolio.theses import tripwires
from meigara.portfolio.valuing import Close, Position, Quotes
from meigara.render.names import display_names
from meigara.rotation.filed import told_filings
from meigara.rotation.results.findings import Disclosure
from meigara.screening.definitions import YEAR_DAYS
from meigara.screening.tables import QUANT_SCORES
from meigara.settings.report import Language
from meigara.storage.as_of import AsOf

_DOUBTS = ("code", "doubts")
_VALID_FROM = pl.col("valid_from").fill_null(date.min)


def read_followed(
    known: AsOf,
    since: date,
    codes: Collection[str],
    positions: Sequence[Position],
    quotes: Quotes,
    track: str,
    language: Language,
    disclosures: Mapping[str, Disclosure] | None = None,
) -> dict[str, Followed]:
    """The news after `since` of some stocks, by code, the largest holding first.

    Any other stock for which a tripwire of the user's own fired is there too, with that alone.
    A caller that has already read the `disclosures` after `since` may pass them.
    """
    fired = tripwires.fired(known.store, known.market.id, track, since, known.day)
    wanted = {*codes, *(each.code for each in fired if each.thesis)}
    if not wanted:
        return {}
    if not wanted <= quotes.closes.keys():
        quotes = read_quotes(known, [], wanted)
    names, held = display_names(known.latest_listings(wanted), language), stakes(positions)
    codes = [code for code in codes if code in names]
    if disclosures is None:
        disclosures = {each.code: each for each in read_disclosures(known, since, codes)}
    filings, doubts = _filings(known, since, codes), _doubts(known, since, codes)
    recent = known.statements(codes, first=since).group_by("code").agg("disclosed_on")
    disclosed_on = dict(recent.iter_rows())
    delistings = _delistings(known, names)
    return {
        code: Followed(
            code,
            names[code],
            since,
            known.day,
            stake=held.get(code, 0),
            value=sum(x.value or 0 for x in positions if x.is_analysed and x.code == code),
            weight=sum(x.weight or 0 for x in positions if x.is_analysed and x.code == code),
            closes=_unbroken(quotes.closes[code][-(YEAR_DAYS if code in codes else 2) :]),
            suspect=quotes.suspects.get(code),
            disclosure=disclosures.get(code) if code in codes else None,
            disclosed_on=disclosed_on.get(code, ()),
            filings=filings.get(code, ()),
            tripwires=[x for x in fired if x.code == code and (x.thesis or code in codes)],
            doubts=doubts.get(code, ()),
            delisted_on=delistings.get(code),
        )
        for code in sorted(names, key=lambda code: (-held.get(code, 0), code))
    }


def _unbroken(closes: Sequence[Close]) -> list[Close]:
    """Those since the stock's history last began afresh."""
    return [each for each in closes if each.stretch == closes[-1].stretch]


def _delistings(known: AsOf, codes: Collection[str]) -> dict[str, date]:
    """The days of delisting that the listings in force name.

    Listings do not say when a later day was announced. So one counts as known only while no later
    price is stored: it then lies in the future of all the data, and can only be a notice.
    """
    whole = replace(known, day=date.max)
    begun = whole.listings().filter(known.day >= _VALID_FROM, pl.col("code").is_in(list(codes)))
    named = begun.sort(_VALID_FROM).unique("code", keep="last").drop_nulls("delisted_on")
    past = named.filter(pl.col("delisted_on") <= known.day)
    has_notices = named.height > past.height and whole.latest_trade_day() == known.day
    return dict((named if has_notices else past)["code", "delisted_on"].rows())


def _filings(known: AsOf, since: date, codes: Collection[str]) -> dict[str, list[FilingNews]]:
    """What was filed in those days, and what reached us late and was first told in them."""
    reader = FilingsAsOf(known.store, known.market.id, known.day)
    told = told_filings(reader, since + timedelta(days=1), codes).values()
    every = (*filing_news(reader, codes, since), *(news for each in told for news in each))
    found: dict[str, list[FilingNews]] = {}
    for news in gravest_first({(x.filing.filing_id, x.kind): x for x in every}.values()):
        found.setdefault(news.filing.code, []).append(news)
    return found


def _doubts(
    known: AsOf, since: date, codes: Collection[str]
) -> dict[str, list[tuple[Mapping[str, Any], bool]]]:
    """Those of the latest scores. One is new if the scores up to `since` lacked it."""
    daily, market = known.store.daily, known.market.id

    def stored(day: date) -> dict[str, list[dict[str, Any]]]:
        scored_on = daily.latest_day(QUANT_SCORES, market, day) or day
        rows = daily.read(QUANT_SCORES, market, scored_on, columns=_DOUBTS, codes=list(codes))
        return {code: json.loads(x) for code, x in rows.drop_nulls().rows()}

    def key(doubt: Mapping[str, Any]) -> tuple[Any, ...]:
        return tuple(doubt.get(name) for name in ("kind", "item", "date"))

    now = stored(known.day)
    before = stored(since) if now else {}
    return {
        code: [(each, key(each) not in map(key, before.get(code, ()))) for each in doubts]
        for code, doubts in now.items()
    }
