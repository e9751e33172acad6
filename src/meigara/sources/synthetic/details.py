"""The lesser lines of the invented companies' books, which follow from the main ones."""

import numpy as np

from meigara.sources.synthetic.accounts import Books
from meigara.sources.synthetic.companies import Floats
from meigara.sources.synthetic.conventions import Conventions

_STOCKS_PER_GAIN = 50
_GAIN_AFTER_TAX = 0.7


def detailed_lines(
    random: np.random.Generator, usual: Conventions, books: Books, gain: Floats
) -> dict[str, Floats]:
    """Every flow and balance by its field's name, in matrices like the books'.

    A one-off `gain` is from selling an asset. It is spent on buybacks, so equity is as without it.
    """

    def share(low: float, high: float) -> Floats:
        return random.uniform(low, high, (books.sales.shape[1],))

    def wobble(spread: float) -> Floats:
        return random.uniform(1 - spread, 1 + spread, books.sales.shape)

    debt = (books.total_assets - np.maximum(books.equity, 0)) * share(0.05, 0.6)
    depreciation = books.sales * share(0.02, 0.05)
    capex = depreciation * share(0.7, 1.6) * wobble(0.4)
    pretax_gain = gain / _GAIN_AFTER_TAX * usual.gains_are_ordinary
    return {
        "sales": books.sales,
        "gross_profit": books.operating_profit + books.sales * share(0.1, 0.35),
        "operating_profit": books.operating_profit,
        "ordinary_profit": books.operating_profit * share(0.92, 1.06) + pretax_gain,
        "net_income": books.net_income + gain,
        "operating_cash_flow": books.operating_cash_flow,
        "investing_cash_flow": gain - capex * share(1, 1.3),
        "depreciation": depreciation,
        "interest_expense": debt * usual.interest_rate / 4,
        "capex": capex,
        "buybacks": np.maximum(books.net_income - books.dividends, 0) * share(0, 0.5) + gain,
        "total_assets": books.total_assets,
        "equity": books.equity,
        "cash": books.total_assets * share(0.05, 0.3) * wobble(0.1),
        "debt": debt,
    }


def one_off_gains(random: np.random.Generator, books: Books) -> Floats:
    """One company in fifty gains half a quarter's sales or more, once in the last two years."""
    quarters, count = books.sales.shape
    lucky = random.choice(count, count // _STOCKS_PER_GAIN, replace=False)
    when = quarters - random.integers(3, 9, len(lucky)), lucky
    gain = np.zeros_like(books.sales)
    gain[when] = books.sales[when] * random.uniform(0.5, 1, len(lucky))
    return gain
