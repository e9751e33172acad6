from datetime import date

import polars as pl
import pytest
from tests.support.jquants_server import bar_row, master_row, summary_row

from meigara.sources.jquants import convert

PARENT = "FYFinancialStatements_NonConsolidated_JP"
REVISION = "EarnForecastRevision"


def statements(*rows, earlier=None):
    return convert.statements(convert.as_frame(rows), earlier)


def test_the_universe_is_ordinary_shares_of_japanese_companies():
    master = [
        master_row("130A0", sector="情報･通信業"),
        master_row("99990"),
        master_row("99995"),
        master_row("99980", ProdCat="014"),
        master_row("99970", Mkt="0105"),
        master_row("83010"),
    ]
    found = convert.listings(convert.as_frame(master))
    assert found.rows.select("code", "sector").rows() == [
        ("130A", "情報・通信業"),
        ("9999", "機械"),
    ]
    assert found.left_out == {
        "class_share": 1,
        "not_a_company": 1,
        "other_segment": 2,
    }


@pytest.mark.parametrize(
    ("fields", "split_ratio", "price_factor"),
    [
        ({}, 1, None),
        ({"AdjFactor": 0.333333, "ExRT": "1"}, 3, None),
        ({"AdjFactor": 10.0, "ExRT": "2"}, 0.1, None),
        ({"AdjFactor": 0.8, "ExRT": "3"}, 1, 1.25),
        ({"AdjFactor": None}, None, None),
    ],
)
def test_an_adjustment_is_a_split_unless_it_is_a_rights_issue(fields, split_ratio, price_factor):
    bar = bar_row("99990", "2025-05-07", None, **fields)
    rows = convert.prices(convert.as_frame([bar])).rows
    assert rows.select("close", "split_ratio", "price_factor").row(0) == (
        None,
        split_ratio,
        price_factor,
    )


def test_adjusted_columns_are_used_only_alone_and_then_say_so():
    both = {"Code": ["9999"], "Date": ["2025/5/7"], "C": ["1,000"], "AdjC": ["500"]}
    picked = pl.col("close", "adjusted_on")
    assert convert.prices(pl.DataFrame(both)).rows.select(picked).row(0) == (1000, None)
    alone = convert.prices(pl.DataFrame(both).drop("C")).rows
    assert alone.select(picked).row(0) == (500, date(2025, 5, 7))


@pytest.mark.parametrize("close", ["abc", "NaN", "inf"])
def test_an_unreadable_number_is_not_taken_for_a_day_without_trade(close):
    found = convert.prices(convert.as_frame([bar_row("99990", "2025-05-07", 1.0, C=close)]))
    assert (found.rows.height, found.left_out) == (0, {"unreadable_cell": 1})


def test_annual_results_carry_net_shares_the_dividend_and_next_years_forecast():
    row = summary_row("99990", "2025-05-09", Sales=900, Eq=500, ShEq=480, ShOutFY=100, TrShFY=7)
    row |= {"DivAnn": "12.5", "DivTotalAnn": "1162", "NxtFYEn": "2026-03-31", "NxFNp": "60"}
    found = statements(row).rows.row(0, named=True)
    assert (found["sales"], found["equity"], found["shares_outstanding"]) == (900, 480, 93)
    assert (found["dividend_per_share"], found["dividend_total"]) == (12.5, 1162)
    assert (found["forecast_year_end"], found["forecast_net_income"]) == (date(2026, 3, 31), 60)
    assert found["operating_profit"] is None


def test_a_revision_of_both_years_gives_a_row_for_each_and_no_period():
    row = summary_row("99990", "2025-03-03", DocType=REVISION, FNP=5, NxFNp=8, NxtFYEn="2026-03-31")
    assert statements(row).rows.select(
        "period_end", "forecast_year_end", "forecast_net_income"
    ).rows() == [
        (None, date(2025, 3, 31), 5),
        (None, date(2026, 3, 31), 8),
    ]


@pytest.mark.parametrize(("results", "forecast"), [({"DocType": PARENT}, 70), ({}, None)])
def test_a_parent_only_forecast_counts_only_for_a_parent_only_filer(results, forecast):
    before = summary_row("99990", "2025-05-09", NP=50, **results)
    revision = summary_row("99990", "2025-07-01", year=2025, DocType=REVISION, FNCNP=70)
    together = statements(before, revision)
    apart = statements(revision, earlier=convert.scopes(convert.as_frame([before])))
    assert together.rows["forecast_net_income"][-1] == forecast
    assert apart.rows["forecast_net_income"][-1] == forecast


@pytest.mark.parametrize("day", ["2025-05-09", "2025-05-20"])
def test_parent_only_results_never_replace_consolidated_ones(day):
    found = statements(
        summary_row("99990", day, DocType=PARENT, NP=10, DiscTime="17:00:00"),
        summary_row("99990", "2025-05-09", NP=50),
    )
    assert found.rows["net_income"].to_list() == [50]
    assert sum(found.left_out.values()) == 1


def test_documents_of_other_kinds_are_left_out_by_name():
    kinds = ("FYFinancialStatements_Consolidated_REIT", "SomethingNew")
    found = statements(*(summary_row("99990", "2025-05-09", DocType=kind, NP=1) for kind in kinds))
    assert found.left_out == {"reit_disclosure": 1, "unknown_document": 1}
