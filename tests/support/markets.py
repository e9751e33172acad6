"""Synthetic markets, ready in a store, a workspace or a folder of files."""

from datetime import date
from functools import cache
from pathlib import Path

from meigara.market.exchange import Market
from meigara.settings import load_settings
from meigara.sources.market_data import upsert
from meigara.sources.synthetic import synthetic_market
from meigara.storage.access import writing

LAST = date(2026, 2, 13)


@cache
def invent(market="jp", *, stocks=60, days=160, last=LAST, **options):
    """A `SyntheticMarket` on the default calendar. `options`: seed, sectors, value_signal."""
    settings = load_settings(Path(__file__).parent).markets[market]
    return synthetic_market(
        Market(market, settings), stocks=stocks, days=days, last=last, **options
    )


def store_market(store, market="jp", **options):
    """Put `invent(market, **options)` into an open store, and return it."""
    invented = invent(market, **options)
    for table, rows in invented.tables().items():
        upsert(store, market, table, rows)
    return invented


def load_market(workspace, market="jp", **options):
    """The same for a workspace whose store is not open."""
    with writing(workspace, "test") as store:
        return store_market(store, market, **options)


def write_market(folder, market="jp", **options):
    """The same as three CSV files, for `meigara import`."""
    invented = invent(market, **options)
    folder.mkdir(parents=True, exist_ok=True)
    for table, rows in invented.tables().items():
        rows.write_csv(folder / f"{table.name}.csv")
    return invented
