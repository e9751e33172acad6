"""Settings for the data services."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, HttpUrl, NonNegativeInt, PositiveInt, SecretStr

from meigara.settings.evaluator import is_loopback
from meigara.settings.section import SettingsTable

Plan = Literal["free", "light", "standard", "premium"]


def _private_in_transit(text: str) -> str:
    url = HttpUrl(text)
    if url.scheme != "https" and not is_loopback(text):
        raise ValueError("must start with https://, unless it is on this machine")
    return str(url).rstrip("/")


BaseUrl = Annotated[str, AfterValidator(_private_in_transit)]


class JQuantsSettings(SettingsTable):
    """J-Quants. Its key is the secret `JQUANTS_API_KEY`."""

    plan: Plan
    requests_per_minute: NonNegativeInt
    overlap_days: int = Field(ge=1, le=60)
    base_url: BaseUrl


class SecSettings(SettingsTable):
    """The SEC's EDGAR."""

    contact: SecretStr
    requests_per_minute: int = Field(ge=1, le=600)
    base_url: BaseUrl
    data_url: BaseUrl


class EdinetSettings(SettingsTable):
    """EDINET. Its key is the secret `EDINET_API_KEY`."""

    requests_per_minute: PositiveInt
    base_url: BaseUrl


class FilingSettings(SettingsTable):
    """The fetching of filings, from EDINET and the SEC alike."""

    minutes: NonNegativeInt


class YahooSettings(SettingsTable):
    """Yahoo's prices, through yfinance."""

    requests_per_minute: PositiveInt
    base_url: Literal[""] | BaseUrl


class SourceSettings(SettingsTable):
    """The `[sources]` table."""

    history_years: int = Field(ge=1, le=20)
    jquants: JQuantsSettings
    sec: SecSettings
    yahoo: YahooSettings
    edinet: EdinetSettings
    filings: FilingSettings
