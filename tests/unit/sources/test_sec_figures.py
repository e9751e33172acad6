"""What the SEC's tags are read as. Amounts are small, and each answer is worked out by hand."""

import pytest
from tests.support.edgar_server import AVERAGE, COVER, FLOAT, Company, year

from meigara.sources.sec import convert

Y23, Y24, END = year(2023), year(2024), "2024-12-31"
Q1, Q1_BEFORE = ("2025-01-01", "2025-03-31"), ("2024-01-01", "2024-03-31")
CONTRACT = "RevenueFromContractWithCustomerExcludingAssessedTax"
RENT = "OperatingLeaseLeaseIncome"
EPS, DPS = "EarningsPerShareBasic", "CommonStockDividendsPerShareDeclared"
BALANCE = "CommonStockSharesOutstanding"
MINORITIES = "NetIncomeLossAttributableToNoncontrollingInterest"
GROUP_EQUITY = "StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest"
PPE = "PaymentsToAcquirePropertyPlantAndEquipment"
LATER, DUE = "LongTermDebtNoncurrent", "LongTermDebtCurrent"
CASH_FLOW = "NetCashProvidedByUsedInOperatingActivities"
FINANCING = "NetCashProvidedByUsedInFinancingActivities"


@pytest.fixture
def company():
    return Company(9_000_001, ["ZZA"])


def over(period, tags):
    return [(tag, period, value) for tag, value in tags.items()]


def column(company, name):
    return convert.statements(company.facts(), "ZZA").rows[name].to_list()


def annual(company, flows=(), balances=()):
    facts = *over(Y24, {CASH_FLOW: 1} | dict(flows)), *over(END, dict(balances))
    return company.file("2025-02-20", "10-K", *facts)


@pytest.mark.parametrize(
    ("tags", "sales"),
    [
        ({"OilAndGasRevenue": 800}, 800),
        ({"RealEstateRevenueNet": 800}, 800),
        ({"SalesRevenueServicesNet": 800}, 800),
        ({"UtilityRevenue": 800}, 800),
        ({"SalesRevenueGoodsNet": 500, "SalesRevenueServicesNet": 300}, 800),
        ({RENT: 792, CONTRACT: 8}, 800),
        ({RENT: 300, CONTRACT: 500}, 800),
        ({RENT: 792, CONTRACT: 8, "Revenues": 805}, 805),
        ({RENT: 3, CONTRACT: 800}, 800),  # a sublease
        ({RENT: 700, CONTRACT: 800, "OperatingIncomeLoss": 50, "CostsAndExpenses": 750}, 800),
        ({CONTRACT: 8, "OperatingIncomeLoss": 200}, None),
        ({CONTRACT: 8, "OperatingIncomeLoss": -20, "CostsAndExpenses": 820}, None),
        ({CONTRACT: 8, "PremiumsEarnedNet": 700}, None),
        ({"ElectricUtilityRevenue": 600, "GasDomesticRegulatedRevenue": 200}, None),
        (
            {"UtilityRevenue": 800, "ElectricUtilityRevenue": 600}
            | {"GasDomesticRegulatedRevenue": 200},
            800,
        ),
    ],
)
def test_revenue_is_the_whole_or_unknown(company, tags, sales):
    assert column(annual(company, tags), "sales") == [sales]


@pytest.mark.parametrize("form", ["10-K/A", "10-Q"])
@pytest.mark.parametrize("first", [{"Revenues": 800}, {"Revenues": 800, CONTRACT: 500}])
def test_a_later_filing_that_repeats_a_part_restates_nothing(company, form, first):
    own = over(Q1, {"Revenues": 210}) if form == "10-Q" else []
    annual(company, first).file("2025-05-06", form, (CONTRACT, Y24, 500), *own)
    assert column(company, "sales") == [800, 210][: 1 + len(own)]


def test_a_quarter_that_a_note_dates_as_the_half_year_restates_nothing(company):
    half, second = ("2024-01-01", "2024-06-30"), ("2024-04-01", "2024-06-30")
    company.file("2024-08-06", "10-Q", ("Revenues", half, 410), ("Revenues", second, 220))
    company.file("2025-02-20", "10-K", ("Revenues", half, 220), ("Revenues", Y24, 900))
    assert column(company, "sales") == [410, 220, 900]


def test_a_line_known_as_a_part_is_no_revenue_until_it_is_of_revenues_size(company):
    annual(company, {"Revenues": 800, CONTRACT: 8})
    company.file("2025-05-06", "10-Q", *over(Q1, {CONTRACT: 2, CASH_FLOW: 1}))
    company.file("2026-02-20", "10-K", (CONTRACT, year(2025), 700), (CONTRACT, Y24, 650))
    assert column(company, "sales") == [800, None, 650, 700]


@pytest.mark.parametrize(
    ("flows", "balances", "profit"),
    [
        ({"ProfitLoss": 200, MINORITIES: 120}, {}, 80),
        ({"ProfitLoss": 200, "NetIncomeLoss": 200, MINORITIES: 120}, {}, 80),
        ({"ProfitLoss": 200, "NetIncomeLoss": 80, MINORITIES: 120}, {}, 80),
        ({"NetIncomeLoss": 100, "PreferredStockDividendsIncomeStatementImpact": 20}, {}, 80),
        ({"NetIncomeLoss": 100, "NetIncomeLossAvailableToCommonStockholdersBasic": 80}, {}, 80),
        ({"ProfitLoss": 200}, {"MinorityInterest": 500, GROUP_EQUITY: 900}, None),
        ({"ProfitLoss": 200}, {"StockholdersEquity": 900}, 200),
    ],
)
def test_profit_is_the_common_shares(company, flows, balances, profit):
    assert column(annual(company, flows, balances), "net_income") == [profit]


def test_equity_is_the_common_shares(company):
    balances = {GROUP_EQUITY: 900, "MinorityInterest": 300, "PreferredStockValue": 100}
    assert column(annual(company, balances=balances), "equity") == [500]


def test_the_wider_fields_are_read(company):
    pretax = "IncomeLossFromContinuingOperationsBeforeIncomeTaxes"
    flows = {
        "Revenues": 800,
        "CostOfRevenue": 500,
        f"{pretax}ExtraordinaryItemsNoncontrollingInterest": 110,
        "Depreciation": 30,
        "AmortizationOfIntangibleAssets": 5,
        "InterestExpenseNonoperating": 7,
        "NetCashProvidedByUsedInInvestingActivities": -90,
        PPE: 10,
        "PaymentsToExploreAndDevelopOilAndGasProperties": 60,
        "PaymentsForRepurchaseOfCommonStock": 25,
    }
    all_cash = "CashCashEquivalentsRestrictedCashAndRestrictedCashEquivalents"
    annual(company, flows, {all_cash: 50, "RestrictedCash": 6})
    expected = {"gross_profit": 300, "ordinary_profit": 110, "depreciation": 35, "capex": 70}
    expected |= {"interest_expense": 7, "investing_cash_flow": -90, "buybacks": 25, "cash": 44}
    assert {name: column(company, name)[0] for name in expected} == expected


@pytest.mark.parametrize(
    ("tags", "debt"),
    [
        ({LATER: 700, DUE: 100, "CommercialPaper": 20, "LongTermDebt": 800}, 820),
        ({LATER: 700, DUE: 100, "DebtCurrent": 120}, 820),
        ({LATER: 700, DUE: 100, "ShortTermBorrowings": 20, "CommercialPaper": 15}, 820),
        ({"LongTermDebt": 800, "ShortTermBorrowings": 20}, 820),
        ({"DebtLongtermAndShorttermCombinedAmount": 820, LATER: 700}, 820),
        ({LATER: 700, DUE: 0}, 700),
        ({LATER: 700, DUE: 100, "SeniorNotes": 500, "LongTermDebt": 800}, 800),
        ({LATER: 700, "LongTermDebt": 800}, 800),
        ({}, None),
        ({LATER: 700}, None),
        ({"DebtCurrent": 120}, None),
        ({"LongTermDebt": 800}, None),
        ({LATER: 700, "ShortTermBorrowings": 20}, None),
        ({LATER: 700, DUE: 100, "ConvertibleDebtNoncurrent": 300}, None),
        ({LATER: 70, DUE: 10, "DebtInstrumentCarryingAmount": 800}, None),
    ],
)
def test_debt_is_the_whole_or_unknown(company, tags, debt):
    assert column(annual(company, balances=tags), "debt") == [debt]


def test_borrowings_that_only_the_annual_report_tags_leave_a_quarters_debt_unknown(company):
    annual(company, balances={LATER: 700, DUE: 100, "CommercialPaper": 20})
    company.file("2025-05-06", "10-Q", (CASH_FLOW, Q1, 1), *over(Q1[1], {LATER: 700, DUE: 90}))
    assert column(company, "debt") == [820, None]


@pytest.mark.parametrize(
    ("tags", "dividend"),
    [
        ({"PaymentsOfDividendsCommonStock": 0}, 0),
        ({"PaymentsOfDividends": 5, "DividendsPreferredStockCash": 5}, 0),
        ({FINANCING: -9}, 0),
        ({"PaymentsOfDividends": 90, FINANCING: -9}, None),
        ({"PaymentsOfCapitalDistribution": 9, FINANCING: -9}, None),
        ({}, None),
    ],
)
def test_a_dividend_that_stopped_is_zero(company, tags, dividend):
    company.file("2024-02-20", "10-K", *over(Y23, {"Revenues": 9, DPS: 2}))
    assert column(annual(company, tags), "dividend_per_share") == [2, dividend]


def test_a_stopped_dividend_yields_nothing(company, screened):
    paid = "PaymentsOfDividendsCommonStock"
    company.file("2024-02-20", "10-K", *over(Y23, {"Revenues": 9, DPS: 2, paid: 100}))
    assert screened(annual(company, {paid: 0}).facts(), "2025-03-14")["dividend_yield"] == 0


@pytest.mark.parametrize(
    ("cover", "balance", "average", "eps", "shares"),
    [
        (5e10, 5e7, 5e7, 0.44, 5e7),
        (5e7, 5e7, 5e10, 0.44, 5e7),
        (5e4, 5e7, None, 0.44, 5e7),
        (None, None, 5e4, 0.44, 5e7),
        (5e10, None, 5e7, None, 5e7),
        (5e10, None, None, None, None),
        (5e4, 5e4, 5e4, 440, 5e4),  # a true reverse split
    ],
)
def test_a_count_off_by_a_thousand_loses(company, cover, balance, average, eps, shares):
    annual(company, {AVERAGE: 5e7})
    facts = [(COVER, "2025-04-30", cover), (BALANCE, Q1[1], balance)]
    facts += over(Q1, {AVERAGE: average, EPS: eps, "NetIncomeLoss": 22e6})
    company.file("2025-05-06", "10-Q", *facts)
    assert column(company, "shares_outstanding") == [5e7, shares]


@pytest.mark.parametrize(
    ("floats", "tags", "shares"),
    [([0], {}, None), ([0, 0], {EPS: 2}, None), ([0], {EPS: 2}, 8e6), ([0, 9e7], {}, 8e6)],
)
def test_a_company_with_no_public_float_has_no_count_unless_newly_listed(
    company, floats, tags, shares
):
    for number, value in enumerate(floats, 2023):
        cover = (COVER, f"{number + 1}-02-14", 8e6), (FLOAT, f"{number}-06-30", value)
        facts = over(year(number), {"Revenues": 9} | tags)
        company.file(f"{number + 1}-02-20", "10-K", *cover, *facts)
    assert column(company, "shares_outstanding")[-1] == shares


def test_nasdaqs_fifth_letter_tells_a_preferred_share():
    lines = [(1, "ZZAAP"), (1, "ZZAAO"), (2, "ZZBBW"), (2, "ZZBB"), (3, "ZZCCK"), (4, "ZZDP")]
    document = {"fields": ["cik", "ticker", "exchange"], "data": [[*x, "Nasdaq"] for x in lines]}
    assert convert.tickers(document) == {2: "ZZBB", 3: "ZZCCK", 4: "ZZDP"}


@pytest.mark.parametrize(("place", "listed"), [("E9", 0), ("DE", 1)])
def test_a_company_from_abroad_with_depositary_receipts_is_left_out(company, place, listed):
    annual(company).file("2020-05-06", "F-6EF")
    document = company.submissions() | {"stateOfIncorporation": place}
    assert convert.listings(document).rows.height == listed
