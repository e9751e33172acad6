"""A backtest as it is asked for, and as it came out."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date

import polars as pl

from meigara.experiments.backtest.luck import AmongRandom, Verdict
from meigara.learning.simulation.curves import Lead, Performance
from meigara.learning.simulation.engine import Floats
from meigara.screening.screens.screen import Screen, ScreenError
from meigara.settings.markets import MarketId

DEFAULT_TOP = 20


class BacktestError(ScreenError):
    """A backtest that cannot be run."""

    group = "backtest"


@dataclass(frozen=True)
class Request:
    """The arguments of `meigara backtest`. `formula` may also name a screen."""

    formula: str | None = None
    rank_by: str | None = None
    top: int | None = None
    every: int = 20
    cost: float = 0.001
    market: MarketId | None = None
    first: date | None = None
    last: date | None = None
    delisting_loss: float = 0.0


@dataclass(frozen=True)
class Trading:
    """`turnover` is a year's trades, halved, as a share of the portfolio, without the first.

    `costs` and `dividends` are shares of the starting sum. `delisted` counts holdings.
    """

    turnover: float
    costs: float
    dividends: float
    delisted: int


@dataclass(frozen=True)
class Curve:
    """A portfolio's or an index's value on each day, from 1."""

    equity: Floats
    performance: Performance
    trading: Trading | None = None

    def as_data(self, days: Sequence[date]) -> dict[str, object]:
        values = zip(days, self.equity.tolist(), strict=True)
        return {
            **asdict(self.performance),
            **(asdict(self.trading) if self.trading else {}),
            "equity": [{"date": day, "value": value} for day, value in values],
        }


@dataclass(frozen=True)
class Start:
    """The same backtest begun on another day, and its lead over equal weight begun then."""

    date: date
    total_return: float
    lead: float


@dataclass(frozen=True)
class Evidence:
    """What the verdict rests on. The parts of the lead are as in `luck.Sources`.

    `best_stocks` has the `code, name, name_en, lead` of those that brought the most.
    """

    verdict: Verdict
    tried: int
    is_recorded: bool
    lead: Lead
    random: AmongRandom
    from_sectors: float
    from_within_sectors: float
    from_costs_and_cash: float
    best_stocks: list[dict[str, object]]
    from_best_stocks: float
    starts: list[Start]


@dataclass(frozen=True)
class Caveats:
    """What the data left unsure.

    Attributes
    ----------
    has_dividends, dividends_estimated
        Whether either portfolio received any, and whether some were spread from statements.
    rebalancings_in_cash, untraded
        How many rebalancings had no pick, and how often a pick or a holding had no open.
    jumped
        The codes that were held, here or at equal weight, while their price took a suspect level.
    """

    only_survivors: bool
    has_dividends: bool
    dividends_estimated: bool
    rebalancings_in_cash: int
    untraded: int
    jumped: list[str]


@dataclass(frozen=True)
class Backtest:
    """`holdings` (`date, code, name, name_en, weight`) are those after each rebalancing.

    `trades` have `date, code, name, name_en, side, value`, in shares of the starting sum.
    """

    id: str
    request: Request
    screen: Screen
    market: MarketId
    days: Sequence[date]
    rebalancings: int
    portfolio: Curve
    without_dividends: Curve
    equal_weight: Curve
    index_name: str
    index: Curve | None
    evidence: Evidence
    caveats: Caveats
    holdings: pl.DataFrame
    trades: pl.DataFrame

    def as_data(self) -> dict[str, object]:
        """What `--format json` prints."""
        screen, request, days = self.screen, self.request, self.days
        index = self.index and {"name": self.index_name, **self.index.as_data(days)}
        return {
            "market": self.market,
            "screen": screen.name,
            "where": screen.where.text if screen.where else None,
            "rank_by": screen.rank_by.text,
            "top": screen.top,
            "every": request.every,
            "cost": request.cost,
            "delisting_loss": request.delisting_loss,
            "from": days[0],
            "to": days[-1],
            "rebalancings": self.rebalancings,
            **asdict(self.evidence),
            **asdict(self.caveats),
            "total_return_without_dividends": self.without_dividends.performance.total_return,
            **self.portfolio.as_data(days),
            "benchmarks": {"equal_weight": self.equal_weight.as_data(days), "index": index},
            "holdings": self.holdings.drop("name_en").to_dicts(),
            "trades": self.trades.drop("name_en").to_dicts(),
        }
