"""yfinance, one symbol at a time, with throttling told apart from an unknown symbol."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from meigara.extras import require_extra
from meigara.market.calendar import TradingCalendar
from meigara.market.us import US
from meigara.sources.service import (
    SILENCE_SECONDS,
    Pace,
    PassingError,
    ThrottledError,
    in_time,
    with_retries,
)
from meigara.sources.yahoo.convert import CHART, with_closing_quote
from meigara.workspace import Workspace

_THROTTLED_SECONDS = 300
# Each period that Yahoo takes, with the calendar days that it surely reaches back.
_PERIODS = {"1mo": 27, "3mo": 88, "1y": 364, "2y": 729, "5y": 1825, "10y": 3650}
_COLUMNS = ("Open", "High", "Low", "Close", "Volume", "Stock Splits", "Dividends")


class Yahoo:
    """Daily charts of US stocks, indexes and exchange rates."""

    def __init__(self, pace: Pace, session: Any, calendar: TradingCalendar) -> None:
        self._pace, self._session, self._calendar = pace, session, calendar

    def chart(self, code: str, days_back: int) -> pl.DataFrame | None:
        """At least `days_back` days of bars up to now, or None if Yahoo has no such symbol."""
        period = next((name for name, days in _PERIODS.items() if days >= days_back), "max")
        return with_retries(partial(self._attempt, code, period))

    def _attempt(self, code: str, period: str) -> pl.DataFrame | None:
        self._pace.wait()
        return in_time("Yahoo", partial(self._fetch, code, period))

    def _fetch(self, code: str, period: str) -> pl.DataFrame | None:
        import yfinance
        from yfinance.exceptions import YFPricesMissingError, YFRateLimitError

        # Left to ask for the zone, yfinance doubles the requests and caches a failed answer.
        yfinance.cache.get_tz_cache().store(code, US.exchange.zone.key)
        ticker = yfinance.Ticker(code, self._session)
        try:
            bars = ticker.history(period, auto_adjust=False, actions=True, timeout=SILENCE_SECONDS)
        except YFRateLimitError:
            raise ThrottledError(
                "Yahoo keeps refusing requests as too many. Try again later, and lower "
                "sources.yahoo.requests_per_minute if it lasts.",
                _THROTTLED_SECONDS,
            ) from None
        except Exception as error:  # whatever its transport or its parsing raises
            if isinstance(error, YFPricesMissingError):
                if "No data found" in (error.yahoo_reason or ""):
                    return None
                if "currency" in ticker.get_history_metadata():  # known, but it did not trade
                    return CHART.to_frame()
            raise PassingError(
                f"Yahoo failed for {code} ({type(error).__name__}). Try again later; if it "
                "lasts, upgrade yfinance."
            ) from None
        if bars.empty:
            return CHART.to_frame()
        values = (bars[name].to_numpy(float) for name in _COLUMNS)
        chart = pl.DataFrame([list(bars.index.date), *values], CHART, orient="col")
        if code.endswith("=X"):  # a currency has no closing bell
            return chart
        return with_closing_quote(chart, ticker.get_history_metadata(), self._calendar)


@contextmanager
def connect(workspace: Workspace) -> Iterator[Yahoo]:
    """A client whose cookies and caches stay in the workspace."""
    require_extra("us")
    import yfinance

    settings = workspace.settings.sources.yahoo
    yfinance.config.debug.hide_exceptions = False
    yfinance.set_tz_cache_location(str(workspace.home / ".cache" / "yfinance"))
    with _session_to(settings.base_url) if settings.base_url else nullcontext() as session:
        yield Yahoo(Pace(settings.requests_per_minute), session, workspace.market("us").calendar)


def _session_to(base_url: str) -> Any:
    """A session that sends every request to one server, since yfinance's hosts are fixed."""
    import requests

    class Redirected(requests.Session):
        def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
            path = urlsplit(url).path
            return super().request(method, base_url + path, *args, **options)

    return Redirected()
