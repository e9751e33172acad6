"""The invented market's own index, and the yen's rate."""

from datetime import date

import numpy as np
import polars as pl

from meigara.market.tables import USDJPY
from meigara.sources.synthetic.companies import Flags, Floats

_FIRST_LEVEL = 2000
_LAST_RATE = 150


def stock_index(
    name: str, days: list[date], opens: Floats, closes: Floats, shares: Floats, listed: Flags
) -> pl.DataFrame:
    """The listed stocks weighted by market cap, without dividends. Matrices are days by stocks."""
    counted = shares[1:] * (listed[1:] & listed[:-1])
    before = np.einsum("ij,ij->i", closes[:-1], shares[:-1] * (counted > 0))

    def change(prices: Floats) -> Floats:
        return np.append(1, np.einsum("ij,ij->i", prices[1:], counted) / before)

    close = _FIRST_LEVEL * np.cumprod(change(closes))
    opening = np.append(_FIRST_LEVEL, close[:-1]) * change(opens)
    return _rows(name, days, opening, close)


def yen_rate(seed: int, days: list[date], last: date) -> pl.DataFrame:
    """A walk back from `last`, so that two markets with one seed and one `last` agree on it."""
    ago = np.array([(last - day).days for day in days])
    steps = np.random.default_rng(seed).normal(0, 0.004, ago[0] + 2)
    rates = _LAST_RATE * np.exp(np.cumsum(steps))
    return _rows(USDJPY, days, rates[ago + 1], rates[ago])


def _rows(name: str, days: list[date], opening: Floats, close: Floats) -> pl.DataFrame:
    return pl.DataFrame(
        {"index": name, "date": days, "close": close.round(2), "open": opening.round(2)}
    )
