"""The names that a formula may use."""

from difflib import get_close_matches
from functools import cache

import polars as pl

from meigara.market.fields import FIELDS, Column
from meigara.screening.definitions import ratio
from meigara.screening.formulas.tokens import cleaned
from meigara.screening.metrics import METRICS
from meigara.screening.tables import COLUMNS

# `lot_size` is the market's, and is added to the rows before a formula is computed.
# fmt: off
DERIVED = {
    Column("lot_price", "Price of a lot", "最低購入額", "money"):
        pl.col("close") * pl.col("lot_size"),
    Column("per", "Trailing PER", "実績PER", "multiple"):
        ratio(pl.lit(1), "earnings_yield"),
    Column("forecast_per", "Forecast PER", "予想PER", "multiple"):
        ratio(pl.lit(1), "forecast_earnings_yield"),
    Column("pbr", "PBR", "PBR", "multiple"):
        ratio(pl.lit(1), "book_to_price"),
}
# fmt: on
# Only a day with a stored night has these.
OF_A_NIGHT = (
    Column("total", "Total", "総合", "score"),
    Column("tier", "Tier", "ティア", "days"),
    Column("business_score", "Business", "事業", "score"),
)
NAMES = COLUMNS | {column.name: column for column in (*DERIVED, *OF_A_NIGHT)}
FUNCTIONS = ("ago", "rank", "sector_rank", "abs", "min", "max", "known")

_OTHER_SPELLINGS = {"price": "close", "株価": "close", "p/e": "per", "p/b": "pbr", "pe": "per"}


@cache
def spellings() -> dict[str, str]:
    """Each name under itself and under its labels, in lower case."""
    labels = {
        cleaned(label).lower(): name
        for name, column in NAMES.items()
        for label in (column.en, column.ja)
    }
    return labels | _OTHER_SPELLINGS | {name: name for name in NAMES}


def nearest(word: str, known: list[str]) -> str | None:
    """The known word that was most likely meant."""
    begun = [each for each in known if word in each]
    return next(iter(get_close_matches(word, known, 1) or sorted(begun, key=len)), None)


def uses_price(name: str) -> bool:
    """Whether a name can move with the price alone. Scores and filters all count as such."""
    if name in METRICS:
        return METRICS[name].uses_price
    field = FIELDS.get(name.removesuffix("_ttm"))
    return field.kind == "bar" if field else name != "statement_age_days"


# The figures that a stock's own statements alone can move.
PRICE_FREE = [
    name
    for name, column in NAMES.items()
    if column.unit in ("money", "fraction", "multiple", "shares") and not uses_price(name)
]
