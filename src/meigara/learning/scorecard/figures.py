"""The scorecard's figures as plain values, for the terminal, a page or a program."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from meigara.learning.breaks import Break
from meigara.learning.fixed_share import Learner
from meigara.learning.periods import Estimate, Verdict
from meigara.learning.profit_calls.skill import Skill
from meigara.learning.simulation.curves import Lead
from meigara.settings.evaluator import Track
from meigara.settings.markets import MarketId

SeriesKind = Literal["total", "part", "pillar", "metric", "own", "signal"]


@dataclass(frozen=True)
class SeriesIC:
    """One per-stock series' IC.

    A signal's series is named `<signal>.<column>`. `stocks` is the mean sample of a day.
    `missing_rate` is the share of the rows on offer that lacked the series or a return, or fell on
    a day with too few that had both.
    """

    name: str
    kind: SeriesKind
    ic: Estimate
    stocks: float | None
    missing_rate: float | None


@dataclass(frozen=True)
class TopStocks:
    """What the top stocks of one ranking brought.

    Returns are skewed, so the mean excess over a median is above 0 with no skill at all. `edge`,
    the top stocks' return less that of all the stocks ranked, is the figure to judge by.
    """

    name: str
    ic: Estimate
    top_return: Estimate
    hit_rate: Estimate
    edge: Estimate
    turnover: float | None
    cumulative_ic: dict[date, float]


@dataclass(frozen=True)
class Contest:
    """Rankings of the same stocks on the same days, and those stocks taken all together."""

    rankings: tuple[TopStocks, ...]
    whole_return: Estimate
    whole_hit_rate: Estimate


@dataclass(frozen=True)
class Fee:
    """Quant alone, the rules and the model on the same rows, beside what the model cost.

    The gains are the model's IC less the other's, day by day.
    """

    contest: Contest
    gain_over_quant: Estimate
    gain_over_rules: Estimate
    spent_usd: float

    @property
    def verdict(self) -> Verdict:
        """The worse of the two gains' verdicts: the model has to beat both free rankings."""
        worst_first = ("negative", "too_early", "unclear", "positive")
        verdicts = (self.gain_over_quant.verdict, self.gain_over_rules.verdict)
        return min(verdicts, key=worst_first.index)


@dataclass(frozen=True)
class Stretch:
    """A ranking's IC over consecutive days that were scored alike."""

    first_day: date
    last_day: date
    ic: Estimate


@dataclass(frozen=True)
class QuantCard:
    """The quant layer, measured on every stock that passed the filters."""

    ics: tuple[SeriesIC, ...]
    contest: Contest
    quintiles: tuple[Estimate, ...]
    stretches: tuple[Stretch, ...]


@dataclass(frozen=True)
class Scorer:
    """A model and version in a track's record, with its `share` of all the stocks and days."""

    model: str | None
    prompt_version: str
    first_day: date
    last_day: date
    stocks: int
    share: float


@dataclass(frozen=True)
class TrackCard:
    """One track, measured on its shadow rows.

    `as_ranked` follows whichever total made each day's tiers. `weights` is each part's path, by
    `applied_on`.
    """

    track: Track
    as_ranked: TopStocks
    ics: tuple[SeriesIC, ...]
    contest: Contest
    learned_gain: Estimate
    tiers: tuple[Estimate, ...]
    quintiles: tuple[Estimate, ...]
    stretches: tuple[Stretch, ...]
    learner: Learner
    weights: dict[str, dict[date, float]]
    breaks: tuple[Break, ...]
    fee: Fee | None
    scorers: tuple[Scorer, ...]


@dataclass(frozen=True)
class OutcomeCounts:
    """The outcomes of one horizon. `delisted_stocks` counts companies, and the rest count rows."""

    horizon: int
    days: int
    outcomes: int
    missing: int
    delisted: int
    delisted_stocks: int
    with_dividends: int

    @property
    def missing_rate(self) -> float | None:
        return self.missing / self.outcomes if self.outcomes else None


@dataclass(frozen=True)
class Held:
    """What a ranking's top stocks made after costs, and all passing stocks on the same days."""

    name: str
    track: Track | None
    first_day: date
    last_day: date
    total_return: float
    equal_weight: float
    lead: Lead


@dataclass(frozen=True)
class FeeInMoney:
    """The model track's leads on a portfolio, in the market's currency, beside the model's bill.

    `spent` is that bill in the same currency, if the data has an exchange rate.
    """

    portfolio_size: float
    is_holdings: bool
    over_equal_weight: float
    over_rules: float | None
    spent_usd: float
    spent: float | None

    @property
    def is_earned(self) -> bool:
        """Whether both leads are above the bill, or above 0 where it cannot be converted."""
        leads = (self.over_equal_weight, self.over_rules)
        return all(each > (self.spent or 0) for each in leads if each is not None)


@dataclass(frozen=True)
class Money:
    """The rankings as portfolios, under the rules of a backtest."""

    held: tuple[Held, ...]
    cost: float
    only_survivors: bool
    has_dividends: bool
    dividends_estimated: bool
    fee: FeeInMoney | None

    def of(self, track: Track | None, name: str) -> Held | None:
        return next((x for x in self.held if (x.track, x.name) == (track, name)), None)


@dataclass(frozen=True)
class Scorecard:
    """A market's record at one horizon, from its first completed day to its latest.

    Of `tracks`, the configured one comes first.
    """

    market: MarketId
    first_day: date
    last_day: date
    horizon: int
    top_n: int
    min_periods: int
    min_stocks: int
    quant: QuantCard
    tracks: tuple[TrackCard, ...]
    coverage: tuple[OutcomeCounts, ...]
    scoring_breaks: tuple[Break, ...]
    universe_breaks: tuple[Break, ...]
    outcome_breaks: tuple[Break, ...]
    imported_evaluations: int
    money: Money | None
    profit_calls: Skill | None

    @property
    def market_breaks(self) -> tuple[Break, ...]:
        """The breaks that bear on every track."""
        return self.scoring_breaks + self.universe_breaks + self.outcome_breaks
