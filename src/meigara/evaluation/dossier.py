"""The input package: all that an evaluator is told about a company. It holds no price.

Figures stand in named sections, so that a claim can cite one as `section.field`:

    trailing       the day's statement features, over the last twelve months
    12M_2025-03    a reported period, by its length and last month
    forecast       the company's own, for a year not yet reported
"""

import datetime as dt
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from meigara.market.fields import FIELDS
from meigara.market.tables import STATEMENTS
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
_FORECAST = [name.removeprefix("forecast_") for name in _for_model("forecast")]
_YEARS_SHOWN = 5
_INTERIMS_SHOWN = 5
_DAYS_A_MONTH = 30.44
_YEAR = "12M_"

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

    @property
    def years(self) -> list[Figures]:
        """The full years, oldest first."""
        return [figures for name, figures in self.figures.items() if name.startswith(_YEAR)]

    @property
    def fields(self) -> Figures:
        """Every figure, under the name by which a claim cites it."""
        return {
            f"{section}.{name}": value
            for section, figures in self.figures.items()
            for name, value in figures.items()
        }


def is_ratio(name: str) -> bool:
    """Whether a field is a fraction, which people write as a percentage."""
    metric = METRICS.get(name.rpartition(".")[2])
    return metric is not None and metric.unit == "fraction"


def compile_dossier(
    market: str, currency: str, day: dt.date, stock: Row, statements: Sequence[Row]
) -> Dossier:
    """Build the package from a stock's row of `quant_scores` and its disclosures up to `day`.

    Disclosures come in the order in which they apply: a later one corrects the fields it fills.
    """
    periods = _reported_periods(statements)
    year_end, forecast = _open_forecast(statements, periods)
    first_forecasts = _first_forecasts(statements)
    sections = {"trailing": _known({name: stock.get(name) for name in TRAILING_FEATURES})}
    for month, length in _shown(periods):
        figures = _with_ratios(
            periods[month, length], periods.get((month - 12, length), {}), length
        )
        if length == 12 and month in first_forecasts:
            figures["first_forecast_net_income"] = first_forecasts[month]
        sections[f"{length}M_{month // 12}-{month % 12 + 1:02}"] = _known(figures)
    sections["forecast"] = _known(forecast)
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


def _reported_periods(statements: Iterable[Row]) -> dict[_Period, Figures]:
    periods: dict[_Period, Figures] = {}
    for row in statements:
        start, end = row["period_start"], row["period_end"]
        filled = {item: row[item] for item in _REPORTED if row[item] is not None}
        if start and end and filled:
            length = round((end - start).days / _DAYS_A_MONTH)
            periods.setdefault((_month(end), length), {}).update(filled)
    return periods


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


def _first_forecasts(statements: Sequence[Row]) -> dict[int, float]:
    """The net income first forecast for each year, if that was half a year or more ahead."""
    return {
        _month(row["forecast_year_end"]): row["forecast_net_income"]
        for row in reversed(statements)
        if row["forecast_year_end"]
        and row["forecast_net_income"] is not None
        and (row["forecast_year_end"] - row["disclosed_on"]).days >= 180
    }


def _open_forecast(
    statements: Sequence[Row], periods: Iterable[_Period]
) -> tuple[dt.date | None, Figures]:
    """The latest forecast for the nearest year that ends after every reported period."""
    reported = max((month for month, _ in periods), default=0)
    ends = {row["forecast_year_end"] for row in statements} - {None}
    year_end = min((end for end in ends if _month(end) > reported), default=None)
    forecast = {
        item: row[f"forecast_{item}"]
        for row in statements
        if year_end and row["forecast_year_end"] == year_end
        for item in _FORECAST
        if row[f"forecast_{item}"] is not None
    }
    return year_end if forecast else None, forecast


def _known(figures: Mapping[str, float | None]) -> Figures:
    return {
        name: int(value) if value % 1 == 0 else round(value, 4)
        for name, value in figures.items()
        if value is not None and math.isfinite(value)
    }
