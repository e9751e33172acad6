"""The tagged figures of an EDINET report, as fields of a statement.

1. One set of accounts is read: the group's, or the parent's where it prepares no others. A figure
   that the set lacks is never taken from the other.
2. One standard is read, that of the cover, since a year of transition tags two.
3. A filer's own tag is understood by its name. A sum that one may belong to is otherwise unknown.

Figures per share and share counts are left alone, because a report does not say on which side of
a split they stand.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from math import isclose, isfinite

from meigara.filings.documents import Segment
from meigara.filings.reading.segments import segments_of
from meigara.filings.reading.xbrl import Instance

_PERIOD = r"(?:CurrentYear|CurrentYTD|Interim)Duration"
_END = r"(?:CurrentYear|CurrentQuarter|Interim)Instant"
_PARENT = "_NonConsolidatedMember"
_MEMBER = r"_(?:jp[\w-]+?_\w+-\d{3})?([A-Za-z0-9]+Member)"  # after the prefix of a filer's own
_SUFFIXES = {"Japan GAAP": "", "IFRS": "IFRS", "US GAAP": "USGAAP"}

# The first that is tagged counts. `~` stands for the ending of the five-year summary's tags.
_FLOWS = {
    "": {
        "gross_profit": "OperatingGrossProfit GrossProfit",
        "operating_profit": "OperatingIncome",
        "ordinary_profit": "OrdinaryIncomeLoss~",
        "net_income": "ProfitLossAttributableToOwnersOfParent~ "
        "ProfitLossAttributableToOwnersOfParent",
        "operating_cash_flow": "NetCashProvidedByUsedInOperatingActivities~",
        "investing_cash_flow": "NetCashProvidedByUsedInInvestingActivities~",
        "depreciation": "DepreciationAndAmortizationOpeCF",
        "interest_expense": "InterestExpensesOpeCF InterestExpensesNOE",
        "buybacks": "PurchaseOfTreasuryStockFinCF",
    },
    "IFRS": {
        "gross_profit": "GrossProfitIFRS",
        "operating_profit": "OperatingProfitLossIFRS",
        "net_income": "ProfitLossAttributableToOwnersOfParentIFRS~",
        "operating_cash_flow": "CashFlowsFromUsedInOperatingActivitiesIFRS~",
        "investing_cash_flow": "CashFlowsFromUsedInInvestingActivitiesIFRS~",
        "depreciation": "DepreciationAndAmortizationOpeCFIFRS "
        "DepreciationAndAmortizationOfIntangibleAssetsOpeCFIFRS "
        "DepreciationAndAmortizationOperatingExpensesIFRS",
        "interest_expense": "InterestExpensesIFRS",
        "buybacks": "PaymentsForPurchaseOfTreasurySharesFinCFIFRS",
    },
    "USGAAP": {
        "net_income": "NetIncomeLossAttributableToOwnersOfParentUSGAAP~",
        "operating_cash_flow": "CashFlowsFromUsedInOperatingActivitiesUSGAAP~",
        "investing_cash_flow": "CashFlowsFromUsedInInvestingActivitiesUSGAAP~",
    },
}
# Where several are tagged, as a shop's sales beside its whole revenue, the largest is the whole.
_SALES = {
    "": "NetSales~ OperatingRevenue1~ OperatingRevenue2~ GrossOperatingRevenue~ OrdinaryIncome~ "
    "RevenueKeyFinancialData",
    "IFRS": "RevenueIFRS~",
    "USGAAP": "RevenuesUSGAAP~",
}
_OWN_SALES = r"(?:Total|Net|Operating|Gross)*(?:Revenues?|Sales){1,2}"
_SUMMARY = "SummaryOfBusinessResults"

_DEBT = re.compile(
    r"Borrow|LoansPayable|Bond|Debenture|(?<!Bad)Debt(?!or)|CommercialPaper|InterestBearing"
)
_NO_DEBT = re.compile(
    r"Receivable|Invest|Securit|Allowance|Provision|Reserve|Accrued|IssuanceCost|Guarantee"
    r"|Summary|KeyFinancial|(?:CA|IOA|DA|Assets?)(?:IFRS)?$"
)
_OTHER_LIABILITY = re.compile(
    r"Provision|Allowance|Reserve|Deposit|Accrued|Payable|Tax|Lease|Contract|Advance|Deferred"
    r"|Retirement|Derivative|Refund|Unearned|Obligation|LiabilitiesFor|HeldForSale|Other"
)
_SIDE = re.compile(r"(N?CL)(?:IFRS)?$")
_WHOLE_SIDE = re.compile(r"BondsAndBorrowings|InterestBearing")
_SUBTOTALS = ("CurrentLiabilities", "NoncurrentLiabilities")

_PURCHASE = re.compile(r"(?:Purchase|Addition|Acquisition|Payment|CapitalExpenditure)\w*InvCF")
_TANGIBLE = re.compile(
    r"Property|Tangible|FixedAssets|Non[cC]urrentAssets|Equipment|OwnUsedAssets|CapitalExpenditure"
)
_INTANGIBLE = re.compile(r"Intangible|Software")
_NO_CAPEX = re.compile(
    r"Securit|Subsidiar|Business|Share|Stock|Bond|Loan|Deposit|Financial|Insurance|Prepaid"
    r"|Retirement|Removal|Disposal|Sale|Investments"
)
_NO_SEGMENT = re.compile(r"ReportableSegments?Member|Total|Reconcil|NonConsolidated|Unallocated")


@dataclass(frozen=True)
class _Lines:
    """The amounts in yen of one period or day, in their order. `own` are the filer's own tags."""

    amounts: dict[str, float]
    own: frozenset[str]

    def given(self, names: str) -> list[float]:
        wanted = names.replace("~", _SUMMARY).split()
        return [self.amounts[name] for name in wanted if name in self.amounts]

    def first(self, names: str) -> float | None:
        return next(iter(self.given(names)), None)

    def under(self, suffix: str) -> dict[str, float]:
        """Those of one standard's statements."""
        return {name: x for name, x in self.amounts.items() if ("IFRS" in name) == bool(suffix)}


def tagged_figures(instance: Instance) -> tuple[dict[str, float], tuple[Segment, ...]]:
    """The fields of a statement that a periodic report yields, and its segments."""
    suffix = _SUFFIXES.get(instance.value("AccountingStandardsDEI") or "")
    if suffix is None:
        return {}, ()
    is_parent = instance.value("WhetherConsolidatedFinancialStatementsArePreparedDEI") == "false"
    scope = _PARENT * is_parent
    flows, balances = (_lines(instance, period + scope) for period in (_PERIOD, _END))
    found = {name: flows.first(tags) for name, tags in _FLOWS[suffix].items()} | {
        "sales": _sales(flows, suffix),
        "total_assets": balances.first(f"TotalAssets{suffix}~ Assets{suffix}"),
        "cash": balances.first(f"CashAndCashEquivalents{suffix}~ CashAndCashEquivalents{suffix}"),
        "equity": _equity(balances, suffix),
    }
    if is_parent and not suffix:
        found["net_income"] = flows.first("NetIncomeLoss~ ProfitLoss")
    if suffix != "USGAAP":  # whose statements are not tagged
        found["capex"] = _capex(flows, suffix)
        found["debt"] = None if _is_bank_or_insurer(instance) else _debt(balances, suffix)
    known = {name: amount for name, amount in found.items() if amount is not None}
    known |= {name: abs(known[name]) for name in ("buybacks", "interest_expense") if name in known}
    return known, tuple(_segments(instance, scope, known.get("sales")))


def _amounts(instance: Instance, context: str) -> Iterator[tuple[re.Match[str], str, float]]:
    pattern = re.compile(context)
    for fact in instance.facts:
        if fact.unit == "JPY" and (found := pattern.fullmatch(fact.context)):
            with suppress(ValueError):
                if isfinite(amount := float(fact.value)):
                    yield found, fact.element, amount


def _lines(instance: Instance, context: str) -> _Lines:
    amounts, own = {}, set()
    for _, element, amount in _amounts(instance, context):
        prefix, _, name = element.rpartition(":")
        amounts[name] = amount
        if not prefix.endswith("_cor"):
            own.add(name)
    return _Lines(amounts, frozenset(own))


def _is_bank_or_insurer(instance: Instance) -> bool:
    """Their deposits and policies are no debt in this sense, and dwarf what is."""
    codes = (fact.value.lower() for fact in instance.facts if fact.name.startswith("IndustryCode"))
    return any(code.startswith(("bnk", "bk", "in")) for code in codes)


def _sales(flows: _Lines, suffix: str) -> float | None:
    if standard := flows.given(_SALES[suffix]):
        return max(standard)
    named = re.compile(f"{_OWN_SALES}{suffix}(?:{_SUMMARY}|KeyFinancialData)")
    own = {flows.amounts[name] for name in flows.own if named.fullmatch(name)}
    return max(own) if own else flows.first(f"Revenue{suffix} NetSales{suffix}")


def _equity(balances: _Lines, suffix: str) -> float | None:
    """The owners' part. Japan's net assets include minorities."""
    if suffix:
        return balances.first(f"EquityAttributableToOwnersOfParent{suffix}~")
    parts = balances.given("ShareholdersEquity ValuationAndTranslationAdjustments")
    return sum(parts) if "ShareholdersEquity" in balances.amounts else None


def _capex(flows: _Lines, suffix: str) -> float | None:
    """Purchases of tangible and intangible assets. Without the former it is not known."""
    bought = {
        name: amount
        for name, amount in flows.under(suffix).items()
        if _PURCHASE.match(name) and not _NO_CAPEX.search(name)
    }
    fixed = {name for name in bought if _TANGIBLE.search(name) or _INTANGIBLE.search(name)}
    if not any(map(_TANGIBLE.search, fixed)) or flows.own & (bought.keys() - fixed):
        return None
    return sum(abs(bought[name]) for name in fixed)


def _debt(balances: _Lines, suffix: str) -> float | None:
    """Borrowings, bonds and commercial paper. Leases that have a line of their own are left out."""
    lines = balances.under(suffix)
    debts = {
        name: x for name, x in lines.items() if _DEBT.search(name) and not _NO_DEBT.search(name)
    }
    unread = (name for name in balances.own & lines.keys() - debts.keys() if _SIDE.search(name))
    if not all(map(_OTHER_LIABILITY.search, unread)):
        return None
    if suffix:
        return _both_sides(debts)
    return sum(debts.values()) if debts or _shows_every_liability(lines) else None


def _both_sides(debts: Mapping[str, float]) -> float | None:
    """Under IFRS a side's debt may lie among other financial liabilities, or be tagged twice."""
    sides: dict[str, list[str]] = {"CL": [], "NCL": []}
    for name in debts:
        if side := _SIDE.search(name):
            sides[side[1]].append(name)
    for names in sides.values():
        if not names or (len(names) > 1 and any(map(_WHOLE_SIDE.match, names))):
            return None
    total = sum(debts[name] for names in sides.values() for name in names)
    others = (amount for name, amount in debts.items() if not _SIDE.search(name))
    return total if all(isclose(amount, total, rel_tol=0.001) for amount in others) else None


def _shows_every_liability(lines: Mapping[str, float]) -> bool:
    """Whether the lines between the totals of assets and of liabilities add up to the latter."""
    names = list(lines)
    if not {"Assets", "Liabilities"} <= lines.keys():
        return False
    between = names[names.index("Assets") + 1 : names.index("Liabilities")]
    total = sum(lines[name] for name in between if name not in _SUBTOTALS)
    return isclose(total, lines["Liabilities"], rel_tol=0.01)


def _segments(instance: Instance, scope: str, total: float | None) -> Iterable[Segment]:
    def by_member(period: str, tag: str) -> dict[str, float]:
        facts = _amounts(instance, period + scope + _MEMBER)
        return {found[1]: amount for found, element, amount in facts if re.search(tag, element)}

    sales = r"(?:Revenues?From|SalesTo)ExternalCustomers(?:IFRS)?$"
    # A company reports one measure of its segments' profit, and may tag others beside it.
    measures = ("SegmentProfitLossIFRS", "OperatingProfitLossIFRS", "OperatingIncome")
    profits = (by_member(_PERIOD, f":{tag}$") for tag in (*measures, "OrdinaryIncome"))
    now = by_member(_PERIOD, sales)
    return segments_of(
        {name: x for name, x in now.items() if not _NO_SEGMENT.match(name)},
        by_member(r"Prior1(?:Year|YTD|Interim)Duration", sales),
        next(filter(None, profits), {}),
        total,
        instance.labels if now else {},
    )
