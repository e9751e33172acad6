from typing import get_args

from meigara.cli.common import MarketName
from meigara.market.exchange import MARKETS
from meigara.settings.markets import MARKET_IDS, Markets
from meigara.settings.report import Language
from meigara.settings.schedule import ScheduleSettings


def test_every_market_has_a_definition_its_settings_and_a_name_on_the_command_line():
    assert tuple(MARKETS) == tuple(Markets.model_fields) == get_args(MarketName) == MARKET_IDS
    assert set(MARKET_IDS) <= set(ScheduleSettings.model_fields)


def test_every_market_is_worded_in_every_language():
    for market in MARKETS.values():
        assert set(market.labels) == set(market.currency.patterns) == set(get_args(Language))
