"""The input package: all that an evaluator is told about a company. It holds no price.

Figures stand in named sections, so that a claim can cite one as `section.field`:

    trailing       the day's statement features, over the last twelve months
    12M_2025-03    a reported period, by its length and last month
    forecast       the company's own, for a year not yet reported
    segments.NAME  a part of the business, in the latest annual report
    peers.CODE     another company's last twelve months, or the sector's `median`

Where a source gives single quarters alone, they are also added up into years.
"""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from meigara.evaluation.reader.notes import FilingNotes
from meigara.market.fields import FIELDS
from meigara.market.tables import STATEMENTS
from meigara.rotation.results.findings import LINES, PROFITS
from meigara.screening.definitions import is_financial
from meigara.screening.metrics import METRICS

Figures = dict[str, float]
Row = Mapping[str, Any]


def _for_model(*kinds: str) -> list[str]:
    return [name for name in STATEMENTS.names(*kinds) if FIELDS[name].for_model]


TRAILING_FEATURES = (
    *(f"{item}_ttm" for item in _for_model("flow")),
    *(name for name, metric in METRICS.items() if not metric.uses_price),
)
_REPORTED = _for_model("flow", "balance", "payout")
_FLOWS, _BALANCES = _for_model("flow"), _for_model("balance")
_FORECAST = [name.removeprefix("forecast_") for name in _for_model("forecast")]
# A period is shown only if it has one of these. They are all that `rules` reads of one.
_MAIN_FLOWS = ("sales", "operating_profit", "net_income", "operating_cash_flow")
MAIN_LINES = (*_MAIN_FLOWS, "equity", "total_assets")
_YEARS_SHOWN = 5
_INTERIMS_SHOWN = 5
_DAYS_A_MONTH = 30.44

# A period's last month, counted from year 0, and its length in months.
_Period = tuple[int, int]


@dataclass(frozen=True)
class Dossier:
    """One company on one day."""

    market: str
    code: str
    name: str
    sector: str
    date: dt.date
    currency: str
    figures: dict[str, Figures]
    latest_disclosure_on: dt.date | None = None
    forecast_year_end: dt.date | None = None
    name_en: str | None = None
    splits: dict[str, float] = field(default_factory=dict)
    previous_evaluation: dict[str, Any] | None = None
    latest_news: list[str] = field(default_factory=list)
    data_doubts: list[str] = field(default_factory=list)
    why_chosen: str | None = None
    recent_events: list[str] = field(default_factory=list)
    segments_year_end: dt.date | None = None
    segments: dict[str, Figures] = field(default_factory=dict)
    peer_names: dict[str, str] = field(default_factory=dict)
    peers: dict[str, Figures] = field(default_factory=dict)
    place_in_sector: dict[str, str] = field(default_factory=dict)
    filings: list[FilingNotes] = field(default_factory=list)

    @property
    def is_financial(self) -> bool:
        return is_financial(self.sector)

    @cached_property
    def periods(self) -> list[tuple[int, Figures]]:
        """Each reported period's length in months and its figures, oldest first."""
        named = ((name.partition("M_"), figures) for name, figures in self.figures.items())
        return [(int(months), figures) for (months, is_period, _), figures in named if is_period]

    @property
    def years(self) -> list[Figures]:
        """The full years, oldest first."""
        return [figures for months, figures in self.periods if months == 12]

    @property
    def fields(self) -> Figures:
        """Every figure, under the name by which a claim cites it."""
        segments = {f"segments.{name}": figures for name, figures in self.segments.items()}
        peers = {f"peers.{code}": figures for code, figures in self.peers.items()}
        return {
            f"{section}.{name}": value
            for section, figures in (self.figures | segments | peers).items()
            for name, value in figures.items()
        }


def compile_dossier(
    market: str,
    currency: str,
    day: dt.date,
    stock: Row,
    statements: Sequence[Row],
    changes: Sequence[Row] = (),
    cores: Sequence[Row] = (),
) -> Dossier:
    """Build the package from a stock's row of `quant_scores` and its disclosures up to `day`.

    Disclosures come in the order in which they apply: a later one corrects the fields it fills.
    `changes` and `cores` are the stock's rows of `forecast_changes` and `core_profits`.
    """
    periods = _reported_periods(statements)
    periods = _summed_years(periods) | periods
    year_end, forecast = _open_forecast(changes, periods)
    of_years = _beside_the_years(changes, cores)
    sections = {"trailing": known({name: stock.get(name) for name in TRAILING_FEATURES})}
    for month, length in _shown(periods):
        figures = _with_ratios(
            periods[month, length], periods.get((month - 12, length), {}), length
        )
        if length == 12:
            figures |= of_years.get(month, {})
        sections[f"{length}M_{month // 12}-{month % 12 + 1:02}"] = known(figures)
    sections["forecast"] = known(forecast)
    return Dossier(
        market=market,
        code=stock["code"],
        name=stock.get("name") or stock["code"],
        sector=stock.get("sector") or "",
        date=day,
        currency=currency,
        figures={name: figures for name, figures in sections.items() if figures},
        latest_disclosure_on=statements[-1]["disclosed_on"] if statements else None,
        forecast_year_end=year_end,
    )


def share(part: float | None, whole: float | None) -> float | None:
    """`part / whole`. None unless both are known and `whole` is positive."""
    return part / whole if part is not None and whole is not None and whole > 0 else None


def growth(new: float | None, old: float | None) -> float | None:
    """`(new - old) / abs(old)`. None unless both are known and `old` is not 0."""
    return (new - old) / abs(old) if new is not None and old else None


def _month(day: dt.date) -> int:
    # A year of 52 or 53 weeks may end in the first days of the next month.
    return day.year * 12 + day.month - 1 - (day.day <= 7)


def _reported_periods(statements: Sequence[Row]) -> dict[_Period, Figures]:
    items = [item for item in _REPORTED if item in statements[0]] if statements else []
    periods: dict[_Period, Figures] = defaultdict(dict)
    for row in statements:
        if (start := row["period_start"]) and (end := row["period_end"]):
            figures = periods[_month(end), round((end - start).days / _DAYS_A_MONTH)]
            for item in items:
                if (value := row[item]) is not None:
                    figures[item] = value
    return {period: x for period, x in periods.items() if not x.keys().isdisjoint(MAIN_LINES)}


def _summed_years(periods: Mapping[_Period, Figures]) -> dict[_Period, Figures]:
    """Years made of four single quarters, with the balances of the last.

    They end in the month in which a reported year does, or else as late in the calendar as can be.
    """
    years: dict[_Period, Figures] = {}
    singles = {month: figures for (month, length), figures in periods.items() if length == 3}
    for month, last in singles.items():
        first, second, third = (singles.get(month - back, {}) for back in (9, 6, 3))
        whole = first.keys() & second.keys() & third.keys() & last.keys()
        if not whole.isdisjoint(_MAIN_FLOWS):
            flows = {n: last[n] + third[n] + second[n] + first[n] for n in _FLOWS if n in whole}
            years[month, 12] = flows | {n: x for n, x in last.items() if n in _BALANCES}
    reported = [month % 12 for month, length in sorted(periods) if length == 12]
    last_month = reported[-1] if reported else max((month % 12 for month, _ in years), default=0)
    return {period: figures for period, figures in years.items() if period[0] % 12 == last_month}


def _shown(periods: Iterable[_Period]) -> list[_Period]:
    ordered = sorted(periods)
    years = [period for period in ordered if period[1] == 12]
    interims = [period for period in ordered if period[1] != 12]
    return sorted(years[-_YEARS_SHOWN:] + interims[-_INTERIMS_SHOWN:])


def _with_ratios(now: Figures, year_before: Figures, length: int) -> dict[str, float | None]:
    return {
        **now,
        "operating_margin": share(now.get("operating_profit"), now.get("sales")),
        "equity_ratio": share(now.get("equity"), now.get("total_assets")),
        "roe": share(now.get("net_income"), now.get("equity")) if length == 12 else None,
        "sales_growth": growth(now.get("sales"), year_before.get("sales")),
        "profit_growth": growth(now.get("net_income"), year_before.get("net_income")),
    }


def _beside_the_years(changes: Sequence[Row], cores: Sequence[Row]) -> dict[int, Figures]:
    """By each year's last month: its core profit where that is lower, and what was forecast.

    The first forecast of net income counts if it came half a year or more ahead.
    """
    years: dict[int, Figures] = defaultdict(dict)
    for row in cores:
        if row["core"] < row["net_income"]:
            years[_month(row["period_end"])]["core_net_income"] = row["core"]
    for row in (row for row in changes if row["subject"] in PROFITS):
        year = years[_month(row["period_end"])]
        year[f"last_forecast_{row['subject']}"] = row["new"]
        is_early = (row["period_end"] - row["disclosed_on"]).days >= 180
        if row["subject"] == "net_income" and is_early:
            year.setdefault("first_forecast_net_income", row["new"])
    return years


def _open_forecast(
    changes: Sequence[Row], periods: Iterable[_Period]
) -> tuple[dt.date | None, Figures]:
    """The standing forecast for a year not yet reported, and each line before its last change.

    An earlier dividend is left out, since it may be on another share basis.
    """
    reported = max((month for month, _ in periods), default=0)
    latest = max(changes, key=lambda row: row["disclosed_on"], default=None)
    if latest is None or _month(latest["period_end"]) <= reported:
        return None, {}
    lines = {row["subject"]: row for row in changes if row["period_end"] == latest["period_end"]}
    forecast = {item: lines[item]["new"] for item in _FORECAST if item in lines}
    before = {f"previous_{item}": lines[item]["old"] for item in LINES if item in lines}
    return latest["period_end"], forecast | before


def known(figures: Mapping[str, float | None]) -> Figures:
    """The figures that are known, written as briefly as they can be."""
    return {
        name: int(value) if value % 1 == 0 else shortened(value)
        for name, value in figures.items()
        if value is not None and math.isfinite(value)
    }


def shortened(value: float) -> float:
    """To four decimals, unless that could make a half: 0.08548 would be 0.0855, and then 8.6%."""
    steps = round(value * 1e4)
    return steps / 1e4 if steps % 5 else round(value, 8)
