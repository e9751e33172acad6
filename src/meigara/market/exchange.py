"""A market as the rest of the code sees it."""

from dataclasses import dataclass

from meigara.market.calendar import NEW_YORK, TOKYO, TradingCalendar
from meigara.settings.markets import MarketId, MarketSettings

_EXCHANGES = {"jp": TOKYO, "us": NEW_YORK}
_CURRENCIES = {"jp": "JPY", "us": "USD"}


@dataclass(frozen=True)
class Market:
    """A market's name, settings, calendar and currency."""

    id: MarketId
    settings: MarketSettings

    @property
    def calendar(self) -> TradingCalendar:
        return TradingCalendar(_EXCHANGES[self.id], frozenset(self.settings.closed_days))

    @property
    def currency(self) -> str:
        return _CURRENCIES[self.id]
