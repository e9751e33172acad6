from datetime import date

import polars as pl
import pytest
from tests.support.markets import LAST, load_market
from tests.support.screening import frame

from meigara.evaluation import evaluations
from meigara.learning.tables import OUTCOMES
from meigara.market.history import new_listings
from meigara.market.tables import LISTINGS
from meigara.night.replay import replay
from meigara.rotation.relations import links
from meigara.rotation.relations.graph import USER, Relation
from meigara.rotation.tables import TIERS
from meigara.screening.tables import QUANT_SCORES
from meigara.sources.market_data import upsert
from meigara.storage import reused_codes
from meigara.storage.access import reading, writing

GONE, BACK = date(2026, 2, 10), date(2026, 2, 12)
OLD = {"code": "1001", "name": "Aozora Inc.", "sector": "Tools"}


@pytest.mark.parametrize(
    ("delisted_on", "later", "is_new"),
    [
        (GONE, {"name": "Umi"}, True),
        (GONE, {"listed_on": BACK}, True),
        (GONE, {"name": "AOZORA"}, False),
        (None, {"name": "Umi"}, False),
    ],
)
def test_only_a_new_listing_is_a_new_company(delisted_on, later, is_new):
    versions = [OLD | {"delisted_on": delisted_on}, OLD | {"valid_from": BACK} | later]
    found = new_listings(frame(LISTINGS, versions)).filter("follows_another")
    assert found["since"].to_list() == [BACK] * is_new


def test_a_new_company_starts_with_nothing_and_the_former_keeps_its_days(workspace):
    invented = load_market(workspace, stocks=12, days=140)
    first = invented.days[-9]
    untouched = replay(workspace, "jp", first, LAST, workspace.home / "untouched").home
    with reading(type(workspace).load(untouched)) as store:
        scores = store.daily.read(QUANT_SCORES, "jp", first, LAST)
        outcomes = store.daily.read(OUTCOMES, "jp", first, LAST, part=5)
        code, rival = store.daily.read(TIERS, "jp", GONE, part="rules")["code"][:2]

    with writing(workspace, "test") as store:
        new = OLD | {"code": code, "valid_from": BACK, "listed_on": BACK}
        upsert(store, "jp", LISTINGS, frame(LISTINGS, [new]))
        links.add(store, "jp", first, [Relation(rival, "competitor", "It", code, 1, USER)])
    replay(workspace, "jp", first, LAST)

    with reading(workspace) as store:
        assert reused_codes.beginnings(store, "jp", GONE) == {}
        now = store.daily.read(QUANT_SCORES, "jp", first, LAST)
        assert now.filter(pl.col("date") < BACK).equals(scores.filter(pl.col("date") < BACK))
        row = now.filter(code=code, date=LAST).row(0, named=True)
        assert (row["history_days"], row["equity"], row["return_60"]) == (2, None, None)
        assert code not in store.daily.read(TIERS, "jp", LAST, part="rules")["code"]
        assert evaluations.of_stock(store, "jp", "rules", code, GONE)
        assert not evaluations.of_stock(store, "jp", "rules", code, LAST)
        for day, rivals in ((GONE, [code]), (LAST, [])):
            graph = links.graph(store, "jp", "model", day, workspace.settings.rotation.relations)
            assert list(graph.rivals_of_all([rival])) == rivals
        own = store.daily.read(OUTCOMES, "jp", first, LAST, part=5).filter(code=code)
        before = outcomes.filter(code=code)["stock_return"].to_list()
        assert own["stock_return"].to_list() == [*before[:2], None, None]
        assert own["is_delisted"].to_list() == [False, False, True, True]
