"""What a company's results and forecasts can be found to say.

Every finding has a `kind`, a `subject` (the forecast line that it is about, or `results`) and its
figures. `wording.py` puts them into words.
"""

import math
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

PROFITS = ("operating_profit", "ordinary_profit", "net_income")
LINES = ("sales", *PROFITS)
DIVIDEND = "dividend_per_share"
RESULTS = "results"
# Tax alone can put net income a little above core profit. A third is beyond that.
_NOTABLE_ONE_OFF = 1 / 3
_IN_LINE = 0.01


class Comparison(NamedTuple):
    """An amount beside the one that it follows."""

    new: float
    old: float

    @property
    def change(self) -> float:
        """`(new − old) / abs(old)`. From 0, any change is infinite."""
        if self.old == 0:
            return math.copysign(math.inf, self.new) if self.new else 0.0
        return round((self.new - self.old) / abs(self.old), 10)


class Progress(NamedTuple):
    """進捗率: the year's profit so far over its forecast.

    `usual` is the median share of its full year's profit that the company had by the same
    quarter, over the last three years. It needs two such years that ended in profit.
    """

    item: str
    done: float
    usual: float | None


@dataclass(frozen=True)
class ForecastChange:
    """A line of the year's forecast that changed. None is a figure that was not given.

    `earlier` is the last figure before a spell with none, where a line is given again.
    """

    item: str
    new: float | None
    old: float | None
    earlier: float | None = None

    @property
    def subject(self) -> str:
        return self.item

    @property
    def kind(self) -> Literal["first", "first_loss", "not_given", "to_loss", "raised", "cut"]:
        if self.new is None:
            return "not_given"
        if self.old is None:
            return "first_loss" if self.new < 0 else "first"
        if self.new < 0 <= self.old:
            return "to_loss"
        return "raised" if self.new > self.old else "cut"

    @property
    def amount(self) -> float:
        """Its size in money. A figure that is newly or no longer given counts whole."""
        return abs((self.new or 0) - (self.old or 0))

    @property
    def comparison(self) -> Comparison | None:
        return None if self.new is None or self.old is None else Comparison(self.new, self.old)


@dataclass(frozen=True)
class AgainstForecast:
    """A line of a full year's results, beside the last forecast given before their day."""

    item: str
    actual: float
    forecast: float
    subject = RESULTS

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.actual, self.forecast)

    @property
    def kind(self) -> Literal["beat", "missed", "met"]:
        if abs(self.comparison.change) < _IN_LINE:
            return "met"
        return "beat" if self.actual > self.forecast else "missed"


@dataclass(frozen=True)
class DividendChange:
    """A year's dividend per share beside an earlier figure, both on the newer one's share basis.

    Attributes
    ----------
    is_forecast
        Whether `new` is a forecast. Otherwise it was declared with the year's results.
    against
        What `old` is: the same year's forecast, or the dividend of the year before.
    may_be_split
        A fall that is the size of a usual split, while profit holds. Companies restate their
        dividend when they announce a split, weeks before any price shows it.
    """

    new: float
    old: float
    is_forecast: bool
    against: Literal["forecast", "last_year"]
    may_be_split: bool = False

    @property
    def subject(self) -> str:
        return DIVIDEND if self.is_forecast else RESULTS

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.new, self.old)

    @property
    def kind(self) -> Literal["dividend_raised", "dividend_cut", "dividend_cut_or_split"]:
        if self.new > self.old:
            return "dividend_raised"
        return "dividend_cut_or_split" if self.may_be_split else "dividend_cut"


@dataclass(frozen=True)
class OneOff:
    """Net income of the last twelve months, or of the forecast, that is well above core profit.

    `quarter_end` names the outlying quarter, where that is how it was found.
    """

    net_income: float
    core: float
    is_forecast: bool = False
    quarter_end: date | None = None
    kind = "one_off"

    @property
    def subject(self) -> str:
        return "net_income" if self.is_forecast else RESULTS


@dataclass(frozen=True)
class NoGuidance:
    """Profits that were forecast for the year just reported, and are not for the new one."""

    items: tuple[str, ...]
    kind = "no_guidance"
    subject = RESULTS


Finding = ForecastChange | AgainstForecast | DividendChange | OneOff | NoGuidance


def one_off_share(net_income: float | None, core: float | None) -> float | None:
    """The part of a positive net income that is not core profit, if it is a third or more."""
    if net_income is None or core is None or net_income <= 0:
        return None
    part = min(1 - core / net_income, 1)
    return part if part >= _NOTABLE_ONE_OFF else None


@dataclass(frozen=True)
class Disclosure:
    """What one company disclosed. With no `period_end` it is a change of forecast alone.

    Attributes
    ----------
    findings
        Changed forecast lines, the largest in money first; then the year against its forecast,
        the dividend, and one-off profit.
    growth
        The single quarter against the same quarter a year before, by item.
    guidance
        With full-year results, the new year's forecast against the year just ended.
    is_late
        Whether it reached us only after the night of its own day.
    """

    code: str
    disclosed_on: date
    findings: tuple[Finding, ...] = ()
    period_end: date | None = None
    quarter: int | None = None
    growth: dict[str, Comparison] = field(default_factory=dict)
    progress: Progress | None = None
    guidance: dict[str, Comparison] = field(default_factory=dict)
    is_late: bool = False

    @property
    def forecast_changes(self) -> list[ForecastChange]:
        return [each for each in self.findings if isinstance(each, ForecastChange)]

    @property
    def revisions(self) -> dict[str, Comparison]:
        """Each forecast line that has both a new figure and an old one."""
        return {each.item: each.comparison for each in self.forecast_changes if each.comparison}

    @property
    def main_change(self) -> ForecastChange | None:
        """The profit forecast that moved most in money, or that of sales where none did.

        A first forecast of a loss counts as a move from nothing.
        """
        moved = [c for c in self.forecast_changes if c.comparison or c.kind == "first_loss"]
        return min(moved, key=lambda each: each.item not in PROFITS, default=None)

    @property
    def revision(self) -> float:
        """The signed size of `main_change`: 0 with none, and −1 for a first forecast of a loss."""
        if (main := self.main_change) is None:
            return 0.0
        return main.comparison.change if main.comparison else -1.0
