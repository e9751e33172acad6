"""The other figures of one period, from its tags.

Each item has several readings, the best first. A reading is None where its tags are absent.
"""

import re
from math import isclose

from meigara.sources.sec.facts import Tags, first, given

Readings = tuple[float | None, ...]

_PRETAX = "IncomeLossFromContinuingOperationsBeforeIncomeTaxes"
_WITH_MINORITIES = "IncludingPortionAttributableToNoncontrollingInterest"
_CASH_FLOW = "NetCashProvidedByUsedIn{}Activities"
_DEPRECIATION = (
    "DepreciationDepletionAndAmortization",
    "DepreciationAmortizationAndAccretionNet",
    "DepreciationAndAmortization",
)
_INTEREST = (
    "InterestExpense",
    "InterestExpenseNonoperating",
    "InterestAndDebtExpense",
    "InterestExpenseOperating",
    "InterestExpenseDebt",
)
_CAPEX_LINES = (
    "PaymentsToAcquirePropertyPlantAndEquipment",
    "PaymentsToAcquireOtherPropertyPlantAndEquipment",
    "PaymentsToAcquireMachineryAndEquipment",
    "PaymentsToAcquireOilAndGasPropertyAndEquipment",
    "PaymentsToExploreAndDevelopOilAndGasProperties",
    "PaymentsToAcquireEquipmentOnLease",
    "PaymentsForCapitalImprovements",
    "PaymentsForConstructionInProcess",
)
_PREFERRED_DIVIDENDS = (
    "PreferredStockDividendsAndOtherAdjustments",
    "PreferredStockDividendsIncomeStatementImpact",
    "DividendsPreferredStock",
    "DividendsPreferredStockCash",
)
_COMMON_DIVIDENDS = (
    "DividendsCommonStockCash",
    "DividendsCommonStock",
    "PaymentsOfDividendsCommonStock",
)
# These may include what preferred shares and minorities were paid.
_ANY_DIVIDENDS = (
    "PaymentsOfDividends",
    "PaymentsOfOrdinaryDividends",
    "DividendsCash",
    "Dividends",
)
_PAYOUT = re.compile(r"(?!.*(Preferred|Minority))(PaymentsOf(Capital)?)?(Dividend|Distribution)")
_SLIGHT_MINORITY = 0.05


def flows(tags: Tags, sales: float | None) -> dict[str, Readings]:
    """The readings of each flow but sales."""
    cost = tags.get("CostOfRevenue")
    return {
        "gross_profit": (tags.get("GrossProfit"), _less(sales, cost) if cost else None),
        "operating_profit": (tags.get("OperatingIncomeLoss"),),
        "ordinary_profit": _pretax_income(tags),
        "net_income": net_income(tags),
        "operating_cash_flow": _cash_flow(tags, "Operating"),
        "investing_cash_flow": _cash_flow(tags, "Investing"),
        "depreciation": _not_negative(
            max(given(tags, *_DEPRECIATION), default=None),
            _plus(tags.get("Depreciation"), tags.get("AmortizationOfIntangibleAssets")),
            tags.get("Depreciation"),
        ),
        "interest_expense": _not_negative(*map(tags.get, _INTEREST)),
        "capex": _not_negative(_capex(tags)),
        "buybacks": _not_negative(tags.get("PaymentsForRepurchaseOfCommonStock")),
    }


def balances(tags: Tags) -> dict[str, Readings]:
    """The readings of assets, cash, and the equity that belongs to the common shares."""
    preferred = first(tags, "PreferredStockValue", "PreferredStockValueOutstanding")
    own, everyones = (
        tags.get("StockholdersEquity"),
        tags.get(f"StockholdersEquity{_WITH_MINORITIES}"),
    )
    less_minorities = _less(everyones, tags.get("MinorityInterest"))
    restricted = first(tags, "RestrictedCashAndCashEquivalents", "RestrictedCash")
    all_cash = tags.get("CashCashEquivalentsRestrictedCashAndRestrictedCashEquivalents")
    return {
        "total_assets": _not_negative(tags.get("Assets")),
        "equity": tuple(
            reading
            for equity in (own, less_minorities, everyones)
            for reading in (_less(equity, preferred), equity)
        ),
        "cash": _not_negative(
            tags.get("CashAndCashEquivalentsAtCarryingValue"),
            _less(all_cash, restricted),
            all_cash,
            tags.get("Cash"),
        ),
    }


def net_income(tags: Tags) -> Readings:
    """The common shares' profit: after minorities' part and preferred dividends.

    The group's profit stands for it only where minorities hold under 5% of equity.
    """
    own, group = tags.get("NetIncomeLoss"), tags.get("ProfitLoss")
    minorities = _minorities_profit(tags)
    if own == group and minorities:  # the group's profit under both tags
        own = None
    equity = first(tags, f"StockholdersEquity{_WITH_MINORITIES}", "StockholdersEquity") or 0
    is_shared = abs(tags.get("MinorityInterest", 0)) > _SLIGHT_MINORITY * abs(equity)
    preferred = first(tags, *_PREFERRED_DIVIDENDS)
    return (
        tags.get("NetIncomeLossAvailableToCommonStockholdersBasic"),
        *(
            reading
            for profit in (own, _less(group, minorities), None if is_shared else group)
            for reading in (_less(profit, preferred and abs(preferred)), profit)
        ),
    )


def dividends(tags: Tags, *, has_paid: bool) -> dict[str, Readings]:
    """A full year's dividend on the common shares.

    It is 0 where the amount is tagged as 0 or all went to preferred shares, and where a company
    that `has_paid` before gives its financing cash flow and no dividend of any kind.
    """
    per_share = _not_negative(
        tags.get("CommonStockDividendsPerShareDeclared"),
        tags.get("CommonStockDividendsPerShareCashPaid"),
    )
    common, anyones = first(tags, *_COMMON_DIVIDENDS), first(tags, *_ANY_DIVIDENDS)
    if any(amount is not None for amount in per_share):
        return {"dividend_per_share": per_share, "dividend_total": (common, anyones)}
    if common is not None:
        is_nothing = common == 0
    elif anyones is not None:
        is_nothing = anyones in (0, first(tags, *_PREFERRED_DIVIDENDS))
    else:
        is_nothing = has_paid and _cash_flow(tags, "Financing") != (None, None)
        is_nothing &= not any(amount and _PAYOUT.match(tag) for tag, amount in tags.items())
    nothing = 0.0 if is_nothing else None
    return {"dividend_per_share": (*per_share, nothing), "dividend_total": (common, None, nothing)}


def _minorities_profit(tags: Tags) -> float | None:
    tag = "NetIncomeLossAttributableTo{}NoncontrollingInterest".format
    parts = given(tags, tag("")) or given(tags, tag("Redeemable"), tag("Nonredeemable"))
    return sum(parts) if parts else None


def _pretax_income(tags: Tags) -> Readings:
    return (
        tags.get(f"{_PRETAX}ExtraordinaryItemsNoncontrollingInterest"),
        tags.get(f"{_PRETAX}MinorityInterestAndIncomeLossFromEquityMethodInvestments"),
        _plus(
            tags.get(f"IncomeLossFromContinuingOperations{_WITH_MINORITIES}"),
            tags.get("IncomeTaxExpenseBenefit"),
        ),
    )


def _cash_flow(tags: Tags, activities: str) -> Readings:
    tag = _CASH_FLOW.format(activities)
    return tags.get(tag), tags.get(f"{tag}ContinuingOperations")


def _capex(tags: Tags) -> float | None:
    """The lines for physical assets added up, unless one is the total of the others."""
    parts = set(given(tags, *_CAPEX_LINES))
    totals = given(tags, "PaymentsToAcquireProductiveAssets")
    if parts:
        holds_the_rest = isclose(2 * max(parts), sum(parts), rel_tol=0.001)
        totals.append(max(parts) if holds_the_rest else sum(parts))
    return max(totals, default=None)


def _plus(one: float | None, other: float | None) -> float | None:
    return None if one is None or other is None else one + other


def _less(whole: float | None, part: float | None) -> float | None:
    return None if whole is None or part is None else whole - part


def _not_negative(*readings: float | None) -> Readings:
    return tuple(None if reading is None or reading < 0 else reading for reading in readings)
