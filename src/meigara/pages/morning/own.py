"""Read model: the morning of the stocks that the user holds or watches. For the owner only."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from statistics import fmean

from meigara.pages.attention.ranking import Concern, Followed, ranked
from meigara.pages.attention.reading import read_followed
from meigara.pages.stored_day import StoredDay
from meigara.portfolio import holdings
from meigara.portfolio.positions import DayChange, read_day_change, read_positions, read_quotes
from meigara.portfolio.week_ahead import Coming, read_week_ahead
from meigara.rotation.results.findings import Disclosure

# Trading days for which the news of nights that were missed is still told.
_MOST_MISSED = 10


@dataclass(frozen=True)
class OwnStocks:
    """`stocks` are by code, the largest holding first. `concerns` are the new ones, ranked."""

    stocks: dict[str, Followed]
    concerns: list[Concern]
    change: DayChange
    coming: list[Coming]

    @property
    def title(self) -> str:
        """What they are called together."""
        return "holdings" if any(each.stake for each in self.stocks.values()) else "watchlist"

    @property
    def mean_return(self) -> float | None:
        """The day of the stocks in equal parts, for a watchlist without amounts."""
        moves = [x for each in self.stocks.values() if (x := each.day_return) is not None]
        return fmean(moves) if moves else None


def read_own(
    today: StoredDay, told_on: date, disclosures: Mapping[str, Disclosure], *, with_amounts: bool
) -> OwnStocks:
    """The news since the last morning that was told. `disclosures` are those of the day alone."""
    known, language, calendar = today.as_of, today.settings.report.language, today.market.calendar
    current = holdings.held_on(today.store, today.market.id, today.day)
    quotes = read_quotes(known, current, today.watched)
    positions = read_positions(known, language, quotes) if with_amounts else []
    since = max(told_on, calendar.shift(today.day, -_MOST_MISSED))
    read = disclosures if since == calendar.shift(today.day, -1) else None
    stocks = read_followed(
        known, since, today.watched, positions, quotes, today.run.track, language, read
    )
    return OwnStocks(
        stocks={code: each for code, each in stocks.items() if code in today.watched},
        concerns=[each for each in ranked(stocks.values()) if each.is_new],
        change=read_day_change(known, positions),
        coming=read_week_ahead(known, today.watched, quotes, language),
    )
