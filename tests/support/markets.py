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
# The files that each market made in a store without one. Copying them is ten times as quick.
_written = {}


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
    key, database = (market, *sorted(options.items())), store.database
    of_market = f"FROM files WHERE market = '{market}'"
    is_first = not database.value(f"SELECT 1 {of_market}")
    if is_first and key in _written:
        with database.transaction():
            for listing, content in _written[key]:
                store.leftovers.write(listing["path"], content)
                database.insert("files", [listing])
        return invented
    for table, rows in invented.tables().items():
        upsert(store, market, table, rows)
    if is_first:
        listed = map(dict, database.rows(f"SELECT * {of_market}"))
        _written[key] = [(row, (store.root / row["path"]).read_bytes()) for row in listed]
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
