"""The markets, and one of them with its user's settings."""

from dataclasses import dataclass

from meigara.market.calendar import TradingCalendar
from meigara.market.definition import MarketDefinition
from meigara.market.tokyo import TOKYO
from meigara.market.us import US
from meigara.settings.markets import MarketId, MarketSettings

MARKETS: dict[MarketId, MarketDefinition] = {"jp": TOKYO, "us": US}
CURRENCIES = {market.currency.code: market.currency for market in MARKETS.values()}


@dataclass(frozen=True)
class Market:
    """A market's name, settings, calendar and currency."""

    id: MarketId
    settings: MarketSettings

    @property
    def calendar(self) -> TradingCalendar:
        return TradingCalendar(MARKETS[self.id].exchange, frozenset(self.settings.closed_days))

    @property
    def currency(self) -> str:
        return MARKETS[self.id].currency.code

    @property
    def index(self) -> str:
        return MARKETS[self.id].index

    @property
    def lot_size(self) -> int:
        """Shares in the usual trading unit."""
        return self.settings.lot_size
