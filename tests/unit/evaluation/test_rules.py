"""The input package, and the `rules` backend's scores from it."""

from dataclasses import replace
from datetime import date
from itertools import pairwise

import polars as pl
import pytest
from tests.support.model_rig import DAY

from meigara.evaluation import dossiers
from meigara.evaluation.dossier import Dossier, compile_dossier
from meigara.evaluation.rubric import shipped_rubric
from meigara.evaluation.rules import scoring, sentences
from meigara.evaluation.rules.measures import measure
from meigara.market.tables import STATEMENTS
from meigara.render.wording import Wording
from meigara.rotation.results.news import forecast_changes

RUBRIC = shipped_rubric()
ENGLISH = Wording("en", "JPY")


def disclosed(on, start=None, end=None, year_end=None, **items):
    days = zip(
        ("disclosed_on", "period_start", "period_end", "forecast_year_end"),
        (on, start, end, year_end),
        strict=True,
    )
    dated = {name: date.fromisoformat(day) for name, day in days if day}
    return dict.fromkeys(STATEMENTS.schema) | {"code": "1234"} | dated | items


def company(sector="機械", **trailing):
    return Dossier("jp", "1234", "架空工業", sector, DAY, "JPY", {"trailing": trailing})


def with_years(dossier, *years):
    named = {f"12M_{2021 + index}-12": year for index, year in enumerate(years)}
    return replace(dossier, figures=dossier.figures | named)


def year(net_income, equity, **more):
    sheet = {"total_assets": 1000, "equity": equity, "equity_ratio": equity / 1000}
    return {"net_income": net_income} | sheet | more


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

    changes = forecast_changes(pl.DataFrame(statements, STATEMENTS.schema)).to_dicts()

    assert compile_dossier("jp", "JPY", DAY, stock, statements, changes).figures == {
        "trailing": {"roe": 0.125},
        "12M_2024-03": {"sales": 100},
        "12M_2025-03": {"sales": 120, "net_income": 10, "equity": 80, "roe": 0.125}
        | {"sales_growth": 0.2, "first_forecast_net_income": 8, "last_forecast_net_income": 9},
        "forecast": {"sales": 130, "net_income": 6, "previous_net_income": 12},
    }


def test_single_quarters_are_summed_into_years_unless_one_is_missing():
    starts = pl.date_range(date(2022, 4, 1), date(2025, 4, 1), "3mo", eager=True)
    quarters = [
        disclosed(str(after), str(start), str(after - date.resolution), sales=n, equity=10 * n)
        for n, (start, after) in enumerate(pairwise(starts))
        if start != date(2023, 7, 1)
    ]
    figures = compile_dossier("us", "USD", DAY, {"code": "A"}, quarters).figures
    years = {name: each for name, each in figures.items() if name.startswith("12M")}
    assert years == {"12M_2024-12": {"sales": 7 + 8 + 9 + 10, "equity": 100}}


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


def test_a_measure_that_is_not_known_takes_its_middle_and_says_so():
    told = scoring.assess(measure(company(accruals=-0.1, sales_growth=-0.2)), RUBRIC, ENGLISH)

    assert told.scores == {
        "moat": 13,  # half of 25, rounded up
        "growth": 8,  # 20 x (0 + 3 x 0.5) / 4
        "profitability": 13,  # 20 x (1 + 2 x 0.5) / 3
        "financial_strength": 8,
        "management": 10,
        "risk_deduction": 3,
    }
    assert told.grounds.justifications["profitability"] == (
        "accruals −10.0%; not known, so half marks: core ROE, operating margin"
    )
    assert told.summary.endswith("Not judged: moat, financial strength, management.")


def test_a_poor_cash_flow_does_not_lapse_when_twelve_months_are_not_known():
    measures = measure(with_years(company(), year(300, 700, operating_cash_flow=60)))
    assert (measures["accruals"], measures["cash_flow_to_liabilities"]) == (0.24, 0.2)
    assert scoring.score(measures, RUBRIC)["risk_deduction"] == 3


@pytest.mark.parametrize(("equity", "strength"), [(20, 6), (60, 9), (100, 13)])
def test_a_bank_is_judged_by_the_capital_that_banks_have(equity, strength):
    # Its ROE is always 7.75%, three quarters of the way up that scale.
    years = [year(equity * 0.0775, equity, sales=20)] * 3
    scores = scoring.score(
        measure(with_years(company("銀行業", equity_ratio=equity / 1000), *years)), RUBRIC
    )
    assert (scores["financial_strength"], scores["risk_deduction"]) == (strength, 0)


@pytest.mark.parametrize(
    ("profits", "deducted"), [((150, 140, 160, 150), 0), ((150, -20, 160, 150), 4), ((9,) * 4, 4)]
)
def test_negative_equity_is_distress_unless_the_company_earns_well_and_steadily(profits, deducted):
    dossier = company(equity_ratio=-0.5, core_net_income_ttm=profits[-1])
    told = scoring.assess(
        measure(with_years(dossier, *(year(p, -500) for p in profits))), RUBRIC, ENGLISH
    )
    assert told.scores["risk_deduction"] == deducted
    assert told.grounds.justifications["profitability"].startswith(f"ROA {profits[-1] / 10}%")


def test_a_one_off_gain_earns_nothing_and_is_named():
    core = {"core_net_income_ttm": 40, "core_roe": 0.08, "core_forecast_growth": 0.0}
    plain = with_years(company(net_income_ttm=40, **core), year(40, 500), year(40, 500))
    lucky = company(net_income_ttm=100, roe=0.2, forecast_growth=1.5, **core)
    lucky = with_years(lucky, year(40, 500), year(100, 500, core_net_income=40))
    told = scoring.assess(measure(lucky), RUBRIC, ENGLISH)
    assert (told.scores, told.catalysts) == (scoring.score(measure(plain), RUBRIC), [])
    assert told.risks[0].startswith("About 60% of the last twelve months' net income is one-off")


def test_a_write_down_earns_nothing_for_being_less_than_the_cash_flow():
    assert "accruals" not in measure(company(net_income_ttm=-50, core_roe=-0.1, accruals=-0.2))


def test_with_no_figures_there_is_no_score():
    assert scoring.baseline(replace(company(), figures={}), RUBRIC) is None


@pytest.mark.parametrize(
    ("language", "summary", "risk"),
    [
        (
            "en",
            "From statements alone: core ROE 9.0%, sales growth −20.0%.",
            "Sales have fallen sharply.",
        ),
        ("ja", "財務数値のみの評価：実質ROE 9.0%、増収率 −20.0%。", "大幅な減収。"),
    ],
)
def test_it_says_what_it_is_in_the_reports_language(language, summary, risk):
    measures = measure(company(core_roe=0.09, sales_growth=-0.2))
    assessment = scoring.assess(measures, RUBRIC, Wording(language, "JPY"))
    assert assessment.summary.startswith(summary)
    assert (assessment.risks, assessment.confidence) == ([risk], "low")


@pytest.mark.parametrize(
    ("figures", "points", "said"),
    [
        # Of four measures, two are unknown. Flat sales earn a quarter, and a rebound half.
        ({"core_profit_growth": 26.5, "sales_growth": 0.0}, 1.75, "from a low base"),
        ({"core_profit_growth": 0.6, "core_net_income_ttm": -4}, 2, "only a smaller loss"),
        ({"core_profit_growth": 5.8, "sales_growth": 1.2}, 3, "core profit growth 580.0%"),
        ({"core_profit_growth": 0.9}, 2.5, "core profit growth 90.0%"),
    ],
)
def test_a_rebound_is_not_growth(figures, points, said):
    judged = scoring.assess(measure(company(**figures)), RUBRIC, ENGLISH)
    assert judged.scores["growth"] == int(RUBRIC.points["growth"] * points / 4 + 0.5)
    assert said in judged.grounds.justifications["growth"]


@pytest.mark.parametrize(("rise", "profit", "count"), [(0.5, 9, 1), (0.5, -9, 0), (9.0, 9, 0)])
def test_a_forecast_of_a_rebound_or_a_smaller_loss_is_no_catalyst(rise, profit, count):
    dossier = company(core_forecast_growth=rise)
    dossier.figures["forecast"] = {"net_income": profit}
    assert len(scoring.assess(measure(dossier), RUBRIC, ENGLISH).catalysts) == count


@pytest.mark.parametrize(("equity_ratio", "points"), [(0.3, 15), (0.7, 10)])
def test_a_financial_company_without_borrowed_money_is_judged_like_others(equity_ratio, points):
    # ROE earns half. ROA of 5% tops the financial scale, and the ordinary ones lack two measures.
    dossier = company(
        "Financials", core_roe=0.09, core_net_income_ttm=50, equity_ratio=equity_ratio
    )
    measures = measure(with_years(dossier, year(50, equity_ratio * 1000, sales=500)))
    assert scoring.score(measures, RUBRIC)["profitability"] == points


def test_a_change_in_a_return_is_told_in_points():
    measures = {"roe_change": 0.037, "return_on_assets": 0.036}
    said = sentences.justification(measures, list(measures), ENGLISH)
    assert said == "change in ROE +3.7 points, ROA 3.6%"


@pytest.mark.parametrize(("margin", "shown"), [(0.08548, "8.5%"), (0.08552, "8.6%")])
def test_a_figure_near_a_half_is_rounded_once(margin, shown):
    stock = {"code": "1234", "operating_margin": margin}
    measures = measure(compile_dossier("jp", "JPY", DAY, stock, []))
    assert f"operating margin {shown}" in scoring.assess(measures, RUBRIC, ENGLISH).summary
