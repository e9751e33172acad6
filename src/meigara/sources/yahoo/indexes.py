"""The S&P 500 and the yen's rate. No score rests on them, so a failure is only a note."""

from datetime import date, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from meigara import clock
from meigara.errors import SourceError
from meigara.market.tables import INDEXES, USDJPY
from meigara.market.us import US
from meigara.sources.job import SyncJob
from meigara.sources.yahoo import convert
from meigara.sources.yahoo.client import Yahoo
from meigara.storage.runs import Note

# Currencies have no close, and Yahoo ends their day at midnight here.
_CURRENCY_ZONE = ZoneInfo("Europe/London")
_OVERLAP = timedelta(days=7)


def sync_indexes(job: SyncJob, yahoo: Yahoo, first: date, last: date) -> None:
    """Fetch each one's finished days from `first` to `last`, or those since the last sync."""
    last_rate = min(last, clock.now().astimezone(_CURRENCY_ZONE).date() - timedelta(days=1))
    marks = job.marks("yahoo.index", date)
    fetched = marks.read()
    for name, symbol, end in ((US.index, "^GSPC", last), (USDJPY, "JPY=X", last_rate)):
        if fetched.get(name, date.min) >= job.market.calendar.shift(end, 0):
            continue
        since = fetched[name] - _OVERLAP if name in fetched else first
        try:
            chart = yahoo.chart(symbol, (job.today - since).days)
        except SourceError:
            chart = None
        if chart is None:
            job.notes.append(Note.of("index_missing", {"index": name}, "info"))
            continue
        rows = convert.levels(chart, name).filter(pl.col("date").is_between(first, end))
        with job.store.database.transaction():
            job.save(INDEXES, [rows])
            marks.write(dict(rows.select("index", "date").tail(1).iter_rows()))
