"""Filings as news: the night on which each is told, and those that earn an evaluation."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from datetime import date, timedelta

import polars as pl

from meigara.filings.as_of import FilingsAsOf
from meigara.filings.documents import Filing
from meigara.filings.news import FilingNews, gravest_first, news_kinds
from meigara.rotation.results.news import told_on
from meigara.rotation.tables import EVENT_COLUMNS, FILING_NEWS
from meigara.storage import runs
from meigara.storage.access import MarketContext

# Trading days for which a filing is still news when it reaches us.
LATE_DAYS = 5
# A buyback is reported on every month for as long as it runs.
_SAME_BUYBACK = timedelta(days=50)
_LEAST_MOVE = 0.01


def gather_filing_events(context: MarketContext, days: Sequence[date], first: date) -> pl.DataFrame:
    """Stage the filings that `days` tell of, and return the events from `first` on."""
    store, market, calendar = context.store, context.market.id, context.market.calendar
    eve, recent = calendar.shift(days[0], -1), calendar.shift(days[0], -LATE_DAYS)
    window = calendar.days(calendar.shift(min(first, recent), -LATE_DAYS), days[-1])
    before = calendar.shift(window[0], -1)
    filings = FilingsAsOf(store, market, days[-1]).filings(first=before - _SAME_BUYBACK)
    events = _earning_a_look(filings)
    rows = [
        (window[bisect_left(window, x.date)], x.code, x.filing_id, kind, x.withdrawn_on)
        for x in filings
        if x.date > before
        for kind in news_kinds(x)
    ]
    news = pl.DataFrame(rows, {**FILING_NEWS.schema, "withdrawn_on": pl.Date()}, orient="row")
    if rows:
        nights = (run.date for run in runs.between(store, market, recent, eve) if run.ranked_by)
        told = store.daily.read(FILING_NEWS, market, window[0], eve)
        news = told_on(news, days, told, min(nights, default=days[0]), ("filing_id", "kind"))
        news = news.filter(pl.col("withdrawn_on").fill_null(date.max) > pl.col("date"))
    store.daily.stage(FILING_NEWS, market, days, news.drop("withdrawn_on"))
    return (
        news.filter(pl.col("date") >= first, pl.col("filing_id").is_in(events))
        .select("date", "code", "kind", change=None, origin=None)
        .unique(maintain_order=True)
        .cast(EVENT_COLUMNS)
    )


def told_filings(
    reader: FilingsAsOf, first: date, codes: Collection[str]
) -> dict[str, list[FilingNews]]:
    """What the nights from `first` to the reader's day told of some stocks, the gravest first."""
    told = reader.store.daily.read(FILING_NEWS, reader.market, first, reader.day, codes=list(codes))
    found = (
        FilingNews(kind, filing)
        for filing_id, kind in told.select("filing_id", "kind").iter_rows()
        if (filing := reader.filing(filing_id)) and not filing.withdrawn_on
    )
    by_code: dict[str, list[FilingNews]] = {}
    for news in gravest_first(found):
        by_code.setdefault(news.filing.code, []).append(news)
    return by_code


def _earning_a_look(filings: Sequence[Filing]) -> list[str]:
    """The ids of all but a running buyback's reports, and holdings that moved under a point."""
    last_buyback: dict[str, date] = {}
    found = []
    for filing in filings:
        is_repeat, held = False, filing.holding
        if filing.kind == "buyback" and not filing.is_amendment:
            is_repeat = filing.date - last_buyback.get(filing.code, date.min) <= _SAME_BUYBACK
            last_buyback[filing.code] = filing.date
        elif held and held.ratio is not None and held.previous_ratio:
            is_repeat = round(abs(held.ratio - held.previous_ratio), 6) < _LEAST_MOVE
        if not is_repeat:
            found.append(filing.filing_id)
    return found
