"""Who the invented companies are, and which of them are special cases."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from numpy.typing import NDArray

from meigara.sources.synthetic.conventions import CONVENTIONS

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Dates = NDArray[np.datetime64]

# The share of companies that are each special case. No company is two.
_CASES = {
    "loss_maker": 0.06,
    "illiquid": 0.07,
    "halted": 0.02,
    "splitting": 0.05,
    "newcomer": 0.03,
    "leaver": 0.03,
}
_FEWEST_FOR_EVERY_CASE = 20


@dataclass(frozen=True)
class Companies:
    """One element per company. Days are positions among the market's trading days.

    A company trades from `first_day` to the day before `end_day`. One that never splits has a
    `split_ratio` of 1. `year_end` is the calendar quarter, 0 to 3, that ends its fiscal year.
    """

    listings: pl.DataFrame
    sector: Ints
    sales: Floats
    year_end: Ints
    loss_maker: Flags
    illiquid: Flags
    halted: Flags
    first_day: Ints
    end_day: Ints
    split_day: Ints
    split_ratio: Floats

    def __len__(self) -> int:
        return len(self.sector)


def draw_companies(
    random: np.random.Generator, market: str, stocks: int, sectors: int, days: list[date]
) -> Companies:
    """Draw the companies of a market that trades on `days`."""
    usual = CONVENTIONS[market]
    sector = random.permutation(stocks) % min(sectors, usual.sectors)
    cases = _draw_cases(random, stocks)
    some_day = random.integers(min(1, len(days) - 1), len(days), stocks)
    first_day = np.where(cases["newcomer"], some_day, 0)
    end_day = np.where(cases["leaver"] & (some_day > 0), some_day, len(days))
    split_day, split_ratio = _draw_splits(random, cases["splitting"], days)
    dates = pl.Series([*days, None], dtype=pl.Date)
    listings = usual.identities(random, sector.tolist()).with_columns(
        listed_on=dates.gather(np.where(first_day > 0, first_day, len(days))),
        delisted_on=dates.gather(end_day),
    )
    size = random.lognormal(0, 1.1, stocks) * np.where(cases["illiquid"], 0.04, 1)
    return Companies(
        listings=listings,
        sector=sector,
        sales=usual.median_sales * size,
        year_end=random.choice(4, stocks, p=usual.year_end_odds),
        loss_maker=cases["loss_maker"],
        illiquid=cases["illiquid"],
        halted=cases["halted"],
        first_day=first_day,
        end_day=end_day,
        split_day=split_day,
        split_ratio=split_ratio,
    )


def _draw_cases(random: np.random.Generator, stocks: int) -> dict[str, Flags]:
    fewest = int(stocks >= _FEWEST_FOR_EVERY_CASE)
    ends = np.cumsum([max(fewest, int(share * stocks)) for share in _CASES.values()])
    case = np.searchsorted(ends, random.permutation(stocks), side="right")
    return {name: case == number for number, name in enumerate(_CASES)}


def _draw_splits(
    random: np.random.Generator, splitting: Flags, days: list[date]
) -> tuple[Ints, Floats]:
    # After the results and well before the next quarter ends, so a share count has one reading.
    quiet = [n for n, day in enumerate(days) if n and day.month % 3 == 0 and 5 <= day.day <= 18]
    ratios = random.choice([2, 3, 4, 5, 0.2], len(splitting), p=[0.4, 0.2, 0.1, 0.2, 0.1])
    split_day = random.choice(quiet or [0], len(splitting))
    return split_day, np.where(splitting & (split_day > 0), ratios, 1.0)
