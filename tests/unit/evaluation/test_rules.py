"""The input package, and the `rules` backend's scores from it."""

from dataclasses import replace
from datetime import date

import pytest
from tests.support.model_rig import DAY

from meigara.evaluation import dossiers
from meigara.evaluation.dossier import Dossier, compile_dossier
from meigara.evaluation.rules import scoring
from meigara.market.tables import STATEMENTS
from meigara.render.wording import Wording


def disclosed(on, start=None, end=None, year_end=None, **items):
    days = zip(
        ("disclosed_on", "period_start", "period_end", "forecast_year_end"),
        (on, start, end, year_end),
        strict=True,
    )
    dated = {name: date.fromisoformat(day) for name, day in days if day}
    return dict.fromkeys(STATEMENTS.schema) | dated | items


def company(sector="機械", **trailing):
    return Dossier("jp", "1234", "架空工業", sector, DAY, "JPY", {"trailing": trailing})


def test_the_package_applies_corrections_and_shows_only_an_open_forecast():
    statements = [
        disclosed("2024-05-10", "2023-04-01", "2024-03-31", "2025-03-31", sales=100)
        | {"forecast_net_income": 8},
        disclosed("2024-11-10", year_end="2025-03-31", forecast_net_income=9),
        disclosed("2025-05-10", "2024-04-01", "2025-03-31", "2026-03-31", sales=110, net_income=10)
        | {"equity": 80, "forecast_sales": 130, "forecast_net_income": 12},
        disclosed("2025-06-01", "2024-04-01", "2025-03-31", sales=120),
        disclosed("2025-11-01", year_end="2026-03-31", forecast_net_income=6),
    ]
    stock = {"code": "1234", "roe": 0.125, "close": 500, "accruals": float("nan")}

    assert compile_dossier("jp", "JPY", DAY, stock, statements).figures == {
        "trailing": {"roe": 0.125},
        "12M_2024-03": {"sales": 100},
        "12M_2025-03": {"sales": 120, "net_income": 10, "equity": 80, "roe": 0.125}
        | {"sales_growth": 0.2, "first_forecast_net_income": 8},
        "forecast": {"sales": 130, "net_income": 6},
    }


def test_the_package_holds_nothing_disclosed_after_its_day(rig):
    codes, earlier = rig.choose(10), date(2025, 9, 1)
    for day, newest in ((DAY, date(2026, 1, 1)), (earlier, date(2025, 6, 1))):
        gathered = rig.at_context(dossiers.gather_for_model, day, rig.history, codes)
        assert newest < max(each.latest_disclosure_on for each in gathered) <= day


def test_the_package_recalls_the_last_evaluation_before_its_day(rig):
    codes = rig.choose(1)
    rig.evaluate()
    same_day, later = (
        rig.at_context(dossiers.gather_for_model, day, rig.history, codes)[0].previous_evaluation
        for day in (DAY, date(2026, 2, 16))
    )
    assert same_day is None
    assert [(later["date"], later["moat"])] == rig.sql("SELECT date, moat FROM evaluations")


def test_a_category_is_its_points_times_the_mean_credit_or_half_with_no_figures():
    measures = scoring.measure(company(roe=0.09, operating_margin=0.30, sales_growth=-0.2))

    assert scoring.score(measures) == {
        "moat": 13,  # half of 25, rounded up
        "growth": 0,
        "profitability": 15,  # 20 x (0.5 + 1) / 2
        "financial_strength": 8,
        "management": 10,
        "risk_deduction": 3,
    }


@pytest.mark.parametrize(("sector", "deducted"), [("機械", 4), ("銀行業", 0), ("Finance", 0)])
def test_a_lender_is_not_marked_down_for_leverage(sector, deducted):
    measures = scoring.measure(company(sector, roe=0.08, equity_ratio=0.05))
    assert scoring.score(measures)["risk_deduction"] == deducted


def test_a_write_down_earns_nothing_for_being_less_than_the_cash_flow():
    measures = scoring.measure(company(net_income_ttm=-50, operating_margin=-0.1, accruals=-0.2))
    assert scoring.score(measures)["profitability"] == 0


def test_with_no_figures_there_is_no_score():
    assert scoring.baseline(replace(company(), figures={})) is None


@pytest.mark.parametrize(
    ("language", "summary", "risk"),
    [
        (
            "en",
            "From statements alone: ROE 9.0%, sales growth -20.0%.",
            "Sales have fallen sharply.",
        ),
        ("ja", "財務数値のみの評価：ROE 9.0%、増収率 -20.0%。", "大幅な減収。"),
    ],
)
def test_it_says_what_it_is_in_the_reports_language(language, summary, risk):
    measures = scoring.measure(company(roe=0.09, sales_growth=-0.2))
    assessment = scoring.assess(measures, Wording(language, "JPY"))
    assert assessment.summary.startswith(summary)
    assert (assessment.risks, assessment.confidence) == ([risk], "low")
