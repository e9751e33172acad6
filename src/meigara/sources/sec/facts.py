"""A company's XBRL facts as statement rows, each as its own filing gave it.

A period is known by its `start` and `end` alone. `fy` and `fp` describe the filing, and `frame`
moves to the latest filing, so none of them is read.
"""

from collections.abc import Iterator
from datetime import date
from typing import Any, NotRequired

import polars as pl
from pydantic import BaseModel, FiniteFloat, TypeAdapter
from typing_extensions import TypedDict

from meigara.market.tables import FLOW_ITEMS

REPORT_FORMS = ("10-K", "10-Q", "10-KT", "10-QT", "10-K/A", "10-Q/A")

# Any of these may be the total or only a part of it, so the largest in a filing counts.
_REVENUES = (
    "Revenues",
    "SalesRevenueNet",
    "SalesRevenueGoodsNet",
    "RevenuesNetOfInterestExpense",
    "RegulatedAndUnregulatedOperatingRevenue",
)
_CONTRACT_REVENUES = (
    "RevenueFromContractWithCustomerExcludingAssessedTax",
    "RevenueFromContractWithCustomerIncludingAssessedTax",
)
_BANK_REVENUE_PARTS = ("InterestIncomeExpenseNet", "NoninterestIncome")
# Of these, the first that was ever given for the period counts.
_FLOWS = {
    "operating_profit": ("OperatingIncomeLoss",),
    "net_income": (
        "NetIncomeLoss",
        "NetIncomeLossAvailableToCommonStockholdersBasic",
        "ProfitLoss",
    ),
    "operating_cash_flow": (
        "NetCashProvidedByUsedInOperatingActivities",
        "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations",
    ),
    "dividend_per_share": (
        "CommonStockDividendsPerShareDeclared",
        "CommonStockDividendsPerShareCashPaid",
    ),
    "dividend_total": (
        "DividendsCommonStockCash",
        "DividendsCommonStock",
        "PaymentsOfDividendsCommonStock",
        "PaymentsOfDividends",
    ),
}
_BALANCES = {
    "total_assets": ("Assets",),
    "equity": (
        "StockholdersEquity",
        "StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest",
    ),
}
_COVER_SHARES = "EntityCommonStockSharesOutstanding"
_BALANCE_SHARES = "CommonStockSharesOutstanding"
_AVERAGE_SHARES = (
    "WeightedAverageNumberOfSharesOutstandingBasic",
    "WeightedAverageNumberOfDilutedSharesOutstanding",
)
_OVER_A_PERIOD = (
    *_REVENUES,
    *_CONTRACT_REVENUES,
    *_BANK_REVENUE_PARTS,
    *_AVERAGE_SHARES,
    *(tag for tags in _FLOWS.values() for tag in tags),
)
_AT_A_DATE = (_BALANCE_SHARES, *(tag for tags in _BALANCES.values() for tag in tags))
_UNITS = (
    dict.fromkeys((*_OVER_A_PERIOD, *_AT_A_DATE), "USD")
    | dict.fromkeys(_FLOWS["dividend_per_share"], "USD/shares")
    | dict.fromkeys((_COVER_SHARES, _BALANCE_SHARES, *_AVERAGE_SHARES), "shares")
)

# One to four quarters in days, wide enough for years of 52 or 53 weeks.
_YEAR = (350, 380)
_LENGTHS = ((80, 120), (160, 200), (245, 290), _YEAR)
_LARGEST_PLACEHOLDER = 1000
_SMALLEST_SHARE_OF_AVERAGE = 0.5

_FILING = ("filed", "form", "accn")
_PERIOD = ("start", "end")
_FACT_COLUMNS = pl.Schema(
    dict.fromkeys(("filed", *_PERIOD), pl.Date())
    | dict.fromkeys(("form", "accn", "tag"), pl.String())
    | {"val": pl.Float64()}
)


class _Fact(TypedDict):
    start: NotRequired[date | None]
    end: date
    val: FiniteFloat | None
    accn: str
    form: str | None
    filed: date


_FACTS = TypeAdapter(list[_Fact])


class _Concept(BaseModel):
    units: dict[str, list[Any]]


class CompanyFacts(BaseModel):
    """A `companyfacts` document: concepts by taxonomy and tag."""

    facts: dict[str, dict[str, _Concept]] = {}


def statement_rows(company: CompanyFacts) -> pl.DataFrame:
    """A row for each filing and period in which something is new or restated.

    `disclosed_on` is the day after `filed`: a filing has no time, and may have come after the
    close.
    """
    facts = pl.DataFrame(list(_reported(company)), schema=_FACT_COLUMNS)
    rows = _periods(facts).sort(*_FILING, *_PERIOD).with_columns(**_items())
    rows = rows.filter(pl.any_horizontal(pl.col(FLOW_ITEMS).is_not_null()))
    rows = rows.with_columns(shares_outstanding=_shares())
    items = pl.col("sales", *_FLOWS, *_BALANCES)
    return (
        rows.with_columns(
            pl.when(items.ne_missing(items.forward_fill().shift())).then(items).over(_PERIOD)
        )
        .filter(pl.any_horizontal(items.is_not_null(), pl.col("shares_outstanding").is_not_null()))
        .with_columns(
            disclosed_on=pl.col("filed") + pl.duration(days=1),
            # An amendment sorts after the report that it amends.
            disclosure_id=pl.concat_str("form", "accn", separator=" "),
            period_start="start",
            period_end="end",
        )
    )


def accessions(company: CompanyFacts) -> set[str]:
    """The reports whose financial facts have arrived."""
    return {fact["accn"] for fact in _reported(company) if fact["tag"] != _COVER_SHARES}


def _reported(company: CompanyFacts) -> Iterator[dict[str, Any]]:
    concepts = company.facts.get("us-gaap", {}) | company.facts.get("dei", {})
    for tag in _UNITS.keys() & concepts.keys():
        for fact in _FACTS.validate_python(concepts[tag].units.get(_UNITS[tag], [])):
            if fact["form"] in REPORT_FORMS:
                yield {**fact, "tag": tag}


def _periods(facts: pl.DataFrame) -> pl.DataFrame:
    """A row for each filing and period, and a column for each tag."""
    length = (pl.col("end") - pl.col("start")).dt.total_days()
    is_quarters = pl.any_horizontal(length.is_between(*days) for days in _LENGTHS)
    periods = facts.filter(is_quarters, pl.col("end") <= pl.col("filed"))
    cover = (
        facts.filter(tag=_COVER_SHARES)
        .sort("end", "val")
        .group_by("accn")
        .agg(cover_shares=pl.col("val").last(), cover_date=pl.col("end").last())
    )
    return (
        _by_tag(periods, (*_FILING, *_PERIOD), _OVER_A_PERIOD)
        .join(_by_tag(facts, ("accn", "end"), _AT_A_DATE), ("accn", "end"), how="left")
        .join(cover, "accn", how="left")
        .with_columns(is_year=length.is_between(*_YEAR))
    )


def _by_tag(facts: pl.DataFrame, key: tuple[str, ...], tags: tuple[str, ...]) -> pl.DataFrame:
    values = (pl.when(pl.col("tag") == tag).then("val").alias(tag) for tag in tags)
    return facts.select(*key, *values).group_by(key).max()


def _items() -> dict[str, pl.Expr]:
    # A later filing may repeat a period under a lesser tag only, as in its statement of equity.
    items = {
        name: pl.coalesce(pl.col(tag).forward_fill().over(_PERIOD) for tag in tags)
        for name, tags in (_FLOWS | _BALANCES).items()
    }
    net_interest, other_income = map(pl.col, _BANK_REVENUE_PARTS)
    pays_for_a_year = pl.col("is_year") & items["dividend_per_share"].is_not_null()
    return items | {
        "sales": pl.max_horizontal(
            *_REVENUES, pl.coalesce(_CONTRACT_REVENUES), net_interest + other_income
        ),
        "dividend_per_share": pl.when(pays_for_a_year).then(items["dividend_per_share"]),
        "dividend_total": pl.when(pays_for_a_year).then(items["dividend_total"]),
    }


def _shares() -> pl.Expr:
    """The count on the filing's cover, else its balance sheet, else its latest weighted average.

    A count under half of that average is one class of several. With no average to compare, one of
    1,000 or fewer is a placeholder. Only the filing's own period gets a count.
    """
    averages = pl.coalesce(_AVERAGE_SHARES)
    latest = averages.sort_by("start").drop_nulls().last().over("accn", "end")
    average = pl.when(latest > 0).then(latest)
    least = (average * _SMALLEST_SHARE_OF_AVERAGE).fill_null(_LARGEST_PLACEHOLDER)
    cover = pl.when(pl.col("cover_date") >= pl.col("end")).then("cover_shares")
    believed = (pl.when(count > least).then(count) for count in (cover, pl.col(_BALANCE_SHARES)))
    is_own_period = pl.col("end") == pl.col("end").max().over("accn")
    return pl.when(is_own_period).then(pl.coalesce(*believed, average))
