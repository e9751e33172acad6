import polars as pl
from tests.support.backups import SMALL
from tests.support.markets import LAST, invent, store_market

from meigara.market.tables import PRICES
from meigara.sources.market_data import upsert
from meigara.storage import summaries
from meigara.storage.summaries import CHANGES_OF_COMPANY, SPLITS, Summary


def test_a_stored_summary_serves_until_a_price_changes(store):
    def split(ratio):
        bar = invent(**SMALL).prices.filter(date=LAST).head(1)
        upsert(store, "jp", PRICES, bar.with_columns(split_ratio=ratio))
        return [(bar["code"][0], LAST, ratio, 1.0)]

    def in_a_new_process(summary, find):
        return Summary(summary.name, find).of(store.files, "jp")

    store_market(store, **SMALL)
    first = split(2.0)
    summaries.store_all(store.files, "jp")
    assert in_a_new_process(SPLITS, None).rows() == first
    none = in_a_new_process(CHANGES_OF_COMPANY, None)
    assert (none.height, none.dtypes) == (0, [pl.String, pl.Date, pl.Date])

    corrected = split(3.0)
    assert SPLITS.of(store.files, "jp").rows() == corrected
    assert in_a_new_process(SPLITS, SPLITS.find).rows() == corrected
