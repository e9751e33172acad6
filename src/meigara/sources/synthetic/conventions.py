"""What is usual in each market, so that an invented one looks like it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from meigara.sources.synthetic import names


@dataclass(frozen=True)
class Conventions:
    """A market's typical company, and how it reports."""

    identities: Callable[[np.random.Generator, Sequence[int]], pl.DataFrame]
    sectors: int
    median_sales: float
    operating_margin: float
    per: float
    pbr: float
    share_price: float
    price_decimals: int
    turnover: float  # the part of the shares that is traded in a day
    year_end_odds: tuple[float, float, float, float]  # by calendar quarter
    reporting_unit: float
    gives_forecasts: bool
    interest_rate: float
    gains_are_ordinary: bool  # whether `ordinary_profit` includes one-off gains
    quarters_per_dividend: int
    ex_date_lag: int  # days from the end of the last quarter that a dividend is for


CONVENTIONS = {
    "jp": Conventions(
        identities=names.tokyo_identities,
        sectors=len(names.TOKYO_SECTORS),
        median_sales=150e9,
        operating_margin=0.08,
        per=15,
        pbr=1.2,
        share_price=2200,
        price_decimals=1,
        turnover=0.004,
        year_end_odds=(0.72, 0.07, 0.06, 0.15),
        reporting_unit=1e6,
        gives_forecasts=True,
        interest_rate=0.012,
        gains_are_ordinary=False,
        quarters_per_dividend=2,
        ex_date_lag=-3,
    ),
    "us": Conventions(
        identities=names.us_identities,
        sectors=len(names.US_SECTORS),
        median_sales=2e9,
        operating_margin=0.13,
        per=21,
        pbr=2.6,
        share_price=60,
        price_decimals=2,
        turnover=0.007,
        year_end_odds=(0.08, 0.10, 0.10, 0.72),
        reporting_unit=1e3,
        gives_forecasts=False,
        interest_rate=0.045,
        gains_are_ordinary=True,
        quarters_per_dividend=1,
        ex_date_lag=52,
    ),
}
