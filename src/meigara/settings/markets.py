"""Settings that each market has for itself."""

import math
from datetime import date
from typing import Literal, Self, get_args

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from meigara.settings.section import Choice, Fraction, SettingsTable

MarketId = Literal["jp", "us"]
MARKET_IDS: tuple[MarketId, ...] = get_args(MarketId)
# What `source` may name beside "files". Each is a folder of `sources/`.
LIVE_SOURCES: dict[MarketId, tuple[str, ...]] = {"jp": ("jquants",), "us": ("sec",)}


class Filters(SettingsTable):
    """The hard filters. A value on the limit passes."""

    min_traded_value: NonNegativeFloat
    min_market_cap: NonNegativeFloat
    min_close: NonNegativeFloat
    min_history_days: int = Field(ge=0, le=250)
    traded_within_days: int = Field(ge=1, le=250)
    positive_equity: bool
    max_statement_age_days: PositiveInt


class SuspectPrices(SettingsTable):
    """The moves from the last accepted close that are too large to believe."""

    low: float = Field(ge=0, lt=1)
    high: float = Field(gt=1)


class Slots(SettingsTable):
    """Evaluations a night, by reason."""

    event: NonNegativeInt
    overdue: NonNegativeInt
    discovery: NonNegativeInt
    revival: NonNegativeInt

    @property
    def total(self) -> int:
        return self.event + self.overdue + self.discovery + self.revival


class Weights(SettingsTable):
    """The shares of the three parts in `total`."""

    business: Fraction
    value: Fraction
    momentum: Fraction

    @model_validator(mode="after")
    def _sum_to_one(self) -> Self:
        if not math.isclose(self.business + self.value + self.momentum, 1, abs_tol=1e-6):
            raise ValueError("business, value and momentum must sum to 1")
        return self


class MarketSettings(SettingsTable):
    """One market's source, limits and weights."""

    source: Choice
    closed_days: tuple[date, ...]
    lot_size: PositiveInt
    min_coverage: Fraction
    filters: Filters
    suspect: SuspectPrices
    slots: Slots
    weights: Weights


class Markets(SettingsTable):
    """The settings of every market."""

    jp: MarketSettings
    us: MarketSettings

    def __getitem__(self, market: MarketId) -> MarketSettings:
        settings: MarketSettings = getattr(self, market)
        return settings

    @model_validator(mode="after")
    def _sources_exist(self) -> Self:
        for market in MARKET_IDS:
            if self[market].source not in (known := ("files", *LIVE_SOURCES.get(market, ()))):
                raise ValueError(f"markets.{market}.source must be {' or '.join(known)}")
        return self
