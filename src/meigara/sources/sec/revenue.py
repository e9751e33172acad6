"""Revenue: the whole of it, or nothing. No tag is sure to hold the total."""

from math import isclose
from typing import NamedTuple

from meigara.sources.sec.facts import Tags, first, given

_TOTALS = (
    "Revenues",
    "SalesRevenueNet",
    "RevenuesNetOfInterestExpense",
    "RegulatedAndUnregulatedOperatingRevenue",
)
_CONTRACTS = (
    "RevenueFromContractWithCustomerExcludingAssessedTax",
    "RevenueFromContractWithCustomerIncludingAssessedTax",
)
_RENTS = (
    "OperatingLeaseLeaseIncome",
    "LeaseIncome",
    "OperatingLeasesIncomeStatementLeaseRevenue",
    "OperatingLeaseLeaseIncomeLeasePayments",
)
_GOODS_AND_SERVICES = ("SalesRevenueGoodsNet", "SalesRevenueServicesNet")
_BANK = ("InterestIncomeExpenseNet", "NoninterestIncome")
# Most went out of use in 2018. Some hold others, so they are not simply added up.
_INDUSTRIES = (
    "AdvertisingRevenue",
    "ContractsRevenue",
    "ElectricUtilityRevenue",
    "FinancialServicesRevenue",
    "FoodAndBeverageRevenue",
    "GasDomesticRegulatedRevenue",
    "HealthCareOrganizationRevenue",
    "HomeBuildingRevenue",
    "LicensesRevenue",
    "OilAndGasRevenue",
    "OilAndGasSalesRevenue",
    "RealEstateRevenueNet",
    "RefiningAndMarketingRevenue",
    "RegulatedOperatingRevenue",
    "RevenueMineralSales",
    "TechnologyServicesRevenue",
    "UnregulatedOperatingRevenue",
    "UtilityRevenue",
)
# A line under this share of revenue is a footnote, and figures this close are the same one.
_SLIGHT = 0.05


class Revenue(NamedTuple):
    """An amount, and the `line` that gave it: a tag, or the name of a sum."""

    line: str
    amount: float


def lines(tags: Tags) -> dict[str, float]:
    """Every figure of a period that could be its revenue, or a part of it."""
    found = {tag: tags[tag] for tag in (*_TOTALS, *_INDUSTRIES) if tag in tags}
    for line, names in (("contracts", _CONTRACTS), ("rent", _RENTS)):
        if (amount := first(tags, *names)) is not None:
            found[line] = amount
    if parts := given(tags, *_GOODS_AND_SERVICES):
        found["goods and services"] = sum(parts)
    if len(parts := given(tags, *_BANK)) == len(_BANK):
        found["bank"] = sum(parts)
    return found


def revenue(tags: Tags) -> Revenue | None:
    """One period's revenue, by what its own filing says.

    1. The largest line counts, if it is a total's tag or a bank's net interest and other income.
    2. Otherwise it may be one of several. Contract revenue and rent exclude each other, and are
       added. Several industries' lines may overlap, and count only as far as costs confirm them.
    3. What the period's other figures show to be too small is a part, and is not given.
    """
    found = lines(tags)
    if not found:
        return None
    largest = Revenue(*max(found.items(), key=lambda line: line[1]))
    if largest.line in (*_TOTALS, "bank"):
        return largest if largest.amount >= (1 - _SLIGHT) * _least(tags) else None
    implied = _implied(tags)
    whole = _added_up(found, largest, tags, implied)
    least = max(_least(tags), tags.get("OperatingIncomeLoss", 0), (implied or 0) / 2)
    return whole if whole and whole.amount >= (1 - _SLIGHT) * least else None


def _added_up(
    found: dict[str, float], largest: Revenue, tags: Tags, implied: float | None
) -> Revenue | None:
    if implied and isclose(largest.amount, implied, rel_tol=_SLIGHT / 10):
        return largest
    if largest.line in ("contracts", "rent"):
        contracts = found.get("contracts", 0)
        others = max(found.get("rent", 0), tags.get("RevenueNotFromContractWithCustomer", 0))
        is_sum = contracts and others > _SLIGHT * contracts
        return Revenue("contracts and others", contracts + others) if is_sum else largest
    amounts = {amount for amount in found.values() if amount > _SLIGHT * largest.amount}
    rest = sum(amounts - {largest.amount})
    if not rest or isclose(rest, largest.amount, rel_tol=_SLIGHT / 10):
        return largest
    if implied and isclose(sum(amounts), implied, rel_tol=_SLIGHT):
        return Revenue("industries", sum(amounts))
    return None


def _implied(tags: Tags) -> float | None:
    """A profit plus the costs that were taken off to reach it."""
    for pair in (
        ("OperatingIncomeLoss", "CostsAndExpenses"),
        ("GrossProfit", "CostOfRevenue"),
        ("GrossProfit", "CostOfGoodsAndServicesSold"),
    ):
        if len(parts := given(tags, *pair)) == len(pair):
            return sum(parts)
    return None


def _least(tags: Tags) -> float:
    """What revenue cannot be under: gross profit, premiums, or a lender's net interest."""
    floors = given(tags, "GrossProfit", "PremiumsEarnedNet", "NoninterestIncome")
    if "InterestAndDividendIncomeOperating" in tags:
        floors += given(tags, "InterestIncomeExpenseNet")
    return max(floors, default=float("-inf"))
