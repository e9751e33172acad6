"""What needs attention, ranked by the money in the stock times the gravity of the news.

Gravity runs from 0 to 1. It is a judgement of what an owner wants to hear first, and no estimate of
a loss. Stocks that are not held come after those that are, by gravity alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from meigara.portfolio.valuing import Close
from meigara.rotation.results.findings import (
    PROFITS,
    AgainstForecast,
    Comparison,
    Disclosure,
    Finding,
    ForecastChange,
)

if TYPE_CHECKING:
    from meigara.filings.news import FilingNews
    from meigara.portfolio.theses.tripwires import Tripwire

LARGE_MOVE = 0.05
_DEEP_FALL = 0.2
_MUCH_LOWER = -0.2
# Each reason's gravity, and what a change of 100% adds to it.
_GRAVITY = {
    "delisting": (1.0, 0),
    "going_concern": (1.0, 0),
    "forecast_loss": (0.8, 0),
    "thesis": (0.6, 0),
    "grave_filing": (0.5, 0),
    "suspect_price": (0.4, 0),
    "dividend_cut": (0.2, 0.3),
    "loss": (0.15, 0.15),
    "forecast_cut": (0.1, 0.4),
    "large_move": (0.0, 0.5),
    "tripwire": (0.2, 0),
    "no_forecast": (0.15, 0),
    "miss": (0.05, 0.3),
    "lower_forecast": (0.05, 0.3),
    "deep_fall": (0.05, 0.2),
    "new_risk": (0.1, 0),
    "large_holder": (0.08, 0),
    "current_report": (0.06, 0),
    "data_doubt": (0.04, 0),
}
# A move against the owner of this size counts in full, and one in their favour of twice it.
_FULL_MOVE = 0.25
_OF_FINDINGS = {
    "to_loss": "forecast_loss",
    "first_loss": "forecast_loss",
    "cut": "forecast_cut",
    "not_given": "no_forecast",
    "no_guidance": "no_forecast",
    "missed": "miss",
    "dividend_cut": "dividend_cut",
    "dividend_cut_or_split": "dividend_cut",
}
_OF_FILINGS = {
    "going_concern": "going_concern",
    "new_risks": "new_risk",
    "large_holding": "large_holder",
    "current_report": "current_report",
}
_GRAVE_TOPICS = {"bankruptcy", "restatement", "listing"}


@dataclass(frozen=True)
class Followed:
    """A stock that the user follows, with its news after `since` and up to `day`.

    Attributes
    ----------
    stake, value
        The money in it over all accounts: long and short added, and short taken from long.
    weight
        The sum of its positions' weights, as `portfolio` shows them.
    closes
        The last year's accepted closes, since its history last began afresh.
    suspect
        The day's close and its multiple of the last accepted one, if it is not believed.
    disclosed_on
        The recent days on which it gave results or a forecast.
    doubts
        Each doubt about its data, and whether it is new.
    """

    code: str
    name: str
    since: date
    day: date
    stake: float = 0
    value: float = 0
    closes: Sequence[Close] = ()
    suspect: tuple[float, float] | None = None
    disclosure: Disclosure | None = None
    disclosed_on: Sequence[date] = ()
    filings: Sequence[FilingNews] = ()
    tripwires: Sequence[Tripwire] = ()
    doubts: Sequence[tuple[Mapping[str, Any], bool]] = ()
    delisted_on: date | None = None
    weight: float = 0

    @property
    def day_return(self) -> float | None:
        """From the close before. None without a close on the day."""
        if len(self.closes) < 2 or self.closes[-1].day != self.day:
            return None
        return self.closes[-1].adjusted / self.closes[-2].adjusted - 1

    @property
    def day_change(self) -> float | None:
        """What the day made of the holding, as an amount."""
        move = self.day_return
        return self.value - self.value / (1 + move) if self.value and move is not None else None


@dataclass(frozen=True)
class Concern:
    """One thing to know of a stock. It is worded from its `source`, or else from its `figures`.

    One that is not `is_new` still holds, and was told on an earlier morning.
    """

    stock: Followed
    reason: str
    gravity: float
    source: Finding | FilingNews | Tripwire | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    is_new: bool = True

    @property
    def weight(self) -> float:
        return self.stock.stake * self.gravity


class _Found(NamedTuple):
    reason: str
    size: float = 0
    source: Finding | FilingNews | Tripwire | None = None
    figures: Mapping[str, Any] = {}
    is_new: bool = True


def ranked(stocks: Iterable[Followed]) -> list[Concern]:
    """Every concern, the weightiest first. Ties go to the lower code."""
    found = [
        Concern(stock, reason, _gravity(reason, size), source, figures, is_new)
        for stock in stocks
        for find in (_of_results, _of_prices, _of_the_rest)
        for reason, size, source, figures, is_new in find(stock)
    ]
    return sorted(found, key=lambda each: (-each.weight, -each.gravity, each.stock.code))


def by_stock(concerns: Iterable[Concern]) -> dict[str, list[Concern]]:
    """The concerns by code, each stock in the place of its weightiest."""
    found: dict[str, list[Concern]] = {}
    for each in concerns:
        found.setdefault(each.stock.code, []).append(each)
    return found


def is_large(move: float | None) -> bool:
    """Whether a move prints as 5.0% or more."""
    return move is not None and round(abs(move), 3) >= LARGE_MOVE


def _gravity(reason: str, size: float) -> float:
    least, more = _GRAVITY[reason]
    return least + more * min(abs(size), 1)


def _of_results(stock: Followed) -> Iterator[_Found]:
    """One finding for each reason, so that a cut of four lines is told once."""
    if (disclosure := stock.disclosure) is None:
        return
    told = set()
    for finding in sorted(disclosure.findings, key=_precedence):
        if finding.subject == "sales" and finding != disclosure.main_change:
            continue  # profit says more
        if (reason := _OF_FINDINGS.get(finding.kind)) and reason not in told:
            told.add(reason)
            comparison = getattr(finding, "comparison", None)
            is_sure = finding.kind != "dividend_cut_or_split"
            yield _Found(reason, comparison.change if comparison and is_sure else 0, finding)
    if loss := _loss(disclosure.growth):
        figures = loss | {"disclosure": disclosure}
        yield _Found("loss", loss["old"] >= 0, figures=figures)
    if loss := _loss(disclosure.guidance):
        yield _Found("forecast_loss", figures=loss)
    elif lower := _much_lower(disclosure.guidance):
        yield _Found("lower_forecast", lower["change"], figures=lower)


def _precedence(finding: Finding) -> tuple[bool, bool]:
    """Profit before sales. Of a loss or a miss, net income is the line that owners feel."""
    item = finding.item if isinstance(finding, ForecastChange | AgainstForecast) else ""
    return item == "sales", finding.kind != "cut" and item != "net_income"


def _loss(lines: Mapping[str, Comparison]) -> dict[str, Any] | None:
    losses = (item for item in reversed(PROFITS) if item in lines and lines[item].new < 0)
    return next(({"item": item, **lines[item]._asdict()} for item in losses), None)


def _much_lower(lines: Mapping[str, Comparison]) -> dict[str, Any] | None:
    """By the highest line of profit, since one-off gains move the lower ones."""
    item = next((item for item in PROFITS if item in lines), None)
    if item is None or lines[item].change > _MUCH_LOWER:
        return None
    return {"item": item, "change": lines[item].change, **lines[item]._asdict()}


def _of_prices(stock: Followed) -> Iterator[_Found]:
    if stock.suspect:
        close, multiple = stock.suspect
        yield _Found("suspect_price", figures={"close": close, "change": multiple - 1})
    for before, now in pairwise(stock.closes):
        if now.day > stock.since and is_large(move := now.adjusted / before.adjusted - 1):
            is_adverse = (move < 0) == (stock.value >= 0)
            figures = {"change": move, "close": now.close, "day": now.day}
            follows = any(before.day <= day < now.day for day in stock.disclosed_on)
            size = move / _FULL_MOVE / (1 if is_adverse else 2)
            yield _Found("large_move", size, figures=figures | {"follows_results": follows})
    if stock.closes and not stock.delisted_on:
        yield from _deep_fall(stock)


def _deep_fall(stock: Followed) -> Iterator[_Found]:
    """It is news when it first passes 20%, 30%, and so on, below that high."""
    high, last = max(reversed(stock.closes), key=lambda each: each.adjusted), stock.closes[-1]
    fall = round(1 - last.adjusted / high.adjusted, 9)
    if fall >= _DEEP_FALL:
        told = (each.adjusted for each in stock.closes if high.day <= each.day <= stock.since)
        deepest = round(1 - min(told, default=high.adjusted) / high.adjusted, 9)
        peak = high.adjusted * last.close / last.adjusted
        figures = {"fall": fall, "high": peak, "day": high.day}
        yield _Found("deep_fall", fall, figures=figures, is_new=int(fall * 10) > int(deepest * 10))


def _of_the_rest(stock: Followed) -> Iterator[_Found]:
    if day := stock.delisted_on:
        yield _Found("delisting", figures={"day": day}, is_new=day > stock.since)
    for tripwire in stock.tripwires:
        yield _Found("thesis" if tripwire.thesis else "tripwire", source=tripwire)
    for news in stock.filings:
        topics = set(news.filing.topics) if news.kind == "current_report" else set()
        if reason := _OF_FILINGS.get(news.kind):
            yield _Found("grave_filing" if topics & _GRAVE_TOPICS else reason, source=news)
    for doubt, is_new in stock.doubts:
        yield _Found("data_doubt", figures=doubt, is_new=is_new)
