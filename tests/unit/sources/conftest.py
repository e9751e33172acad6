import pytest
from tests.support.jquants_server import master_row
from tests.support.live import live  # noqa: F401
from tests.support.screening import Screened

from meigara.market.tables import STATEMENTS
from meigara.sources.market_data import upsert
from meigara.sources.sec import convert


@pytest.fixture
def jq(live):  # noqa: F811
    """J-Quants with one stock at 1000 from Wednesday 7 May 2025, where the plan begins."""
    live.jquants.list(master_row("99990"))
    live.jquants.trade("99990", "2025-05-07", "2025-07-31", 1000.0)
    return live.jquants


@pytest.fixture
def screened(workspace, store):
    """The scores on a day of a US stock at $50 with these company facts."""
    market = Screened(workspace, store, "us")

    def row(facts, day, code="ZZA"):
        upsert(store, "us", STATEMENTS, convert.statements(facts, code).rows)
        market.closes([50], code, last=day)
        return market.row(day, code)

    return row
