from datetime import date
from itertools import pairwise

import polars as pl
import pytest
from tests.support.reports import BOOKS, books

from meigara.market.tables import STATEMENTS
from meigara.render.wording import Wording
from meigara.rotation.results import wording
from meigara.rotation.results.digest import Late, digest_statements
from meigara.rotation.results.findings import Comparison, DividendChange, OneOff

EVE, DAY = date(2026, 2, 12), date(2026, 2, 13)
ENGLISH, JAPANESE = Wording("en", "JPY"), Wording("ja", "JPY")


def news(statements, *later, after=EVE, splits=(), late=None):
    rows = pl.DataFrame(
        [{"code": "A", "disclosed_on": DAY} | row for row in later], STATEMENTS.schema
    )
    ratios = pl.DataFrame(
        [("A", *split) for split in splits], ["code", "date", "split_ratio"], orient="row"
    )
    return digest_statements(pl.concat([statements, rows]), after, ratios if splits else None, late)


def stated(day, end=None, year=2026, **figures):
    """Results for a year from April to `end`, with forecasts for March of `year`."""
    end = end and date.fromisoformat(end)
    return figures | {
        "disclosed_on": date.fromisoformat(day),
        "period_start": end and date(end.year - (end.month < 4), 4, 1),
        "period_end": end,
        "forecast_year_end": year and date(year, 3, 31),
    }


def forecast(**lines):
    return {f"forecast_{item}": amount for item, amount in lines.items()}


def findings(*rows, **options):
    """What the last of some disclosures is found to say."""
    eve = rows[-1]["disclosed_on"] - date.resolution
    return [
        f for told in news(STATEMENTS.empty(), *rows, after=eve, **options) for f in told.findings
    ]


def said(*rows, words=ENGLISH, **options):
    return [wording.worded(each, words) for each in findings(*rows, **options)]


def opening(**figures):
    return stated("2025-05-10", "2025-03-31", sales=900e9, **figures)


def third_quarter(**figures):
    return stated("2026-02-13", "2025-12-31", sales=700e9, **figures)


def test_a_third_quarter_gives_its_own_growth_the_progress_and_the_revision():
    # Sales 345 - 220 = 125 after 100; profit 54 - 24 = 30 after 20; 54 / 72; median of 60, 70, 80%.
    (told,) = news(books("A"))
    assert wording.disclosed(told, JAPANESE) == [
        "営業利益予想を60.0億円→72.0億円に上方修正(+20.0%)。",
        "3Q単独は前年同期比で売上高+25.0%、営業利益+50.0%。",
        "営業利益の進捗率75%(例年70%)。",
    ]


def test_single_quarters_give_the_same_as_cumulative_figures():
    cumulative, flows = books("A"), pl.col("sales", "operating_profit", "net_income")
    eve = pl.col("period_end").shift().over("period_start")
    singles = cumulative.with_columns(
        flows - flows.shift(fill_value=0).over("period_start"),
        period_start=pl.coalesce(eve.dt.offset_by("1d"), "period_start"),
    )
    (expected,), (told,) = news(cumulative), news(singles)
    assert wording.disclosed(told, ENGLISH) == wording.disclosed(expected, ENGLISH)


def test_one_earlier_year_is_no_usual_pace():
    (told,) = news(books("A", {year: BOOKS[year] for year in (2024, 2025)}))
    assert told.progress == ("operating_profit", 0.75, None)


def test_a_year_that_ended_in_a_loss_does_not_set_the_pace():
    (told,) = news(books("A", BOOKS | {2024: [(100, 10), (200, 20), (300, 40), (400, -5)]}))
    assert told.progress.usual == pytest.approx(0.65)


def test_a_missing_quarter_gives_no_growth_rather_than_a_half_years():
    (told,) = news(books("A").remove(pl.col("period_end") == date(2025, 9, 30)))
    assert (told.quarter, told.growth, told.progress.done) == (3, {}, 0.75)


def test_a_loss_so_far_or_a_forecast_loss_has_no_percentage():
    (told,) = news(books("A", BOOKS | {2025: [(110, 12), (220, 24), (345, -9)]}))
    assert wording.disclosed(told, JAPANESE)[-1] == "営業利益は累計で赤字。"
    assert news(books("A", last_forecast=-10))[0].progress is None


def test_a_bank_is_followed_by_its_net_income():
    bank = books("A").with_columns(
        forecast_net_income=pl.lit(42e8),
        operating_profit=None,
        forecast_operating_profit=None,
    )
    (told,) = news(bank.cast(STATEMENTS.schema))
    assert told.progress == ("net_income", pytest.approx(0.9), pytest.approx(0.7))


def test_a_full_year_gives_the_new_years_forecast_and_is_no_revision():
    (told,) = news(books("A", {y: BOOKS[y] for y in (2023, 2024)}, 55), after=date(2025, 5, 8))
    assert wording.disclosed(told, ENGLISH) == [
        "The year's operating profit missed its forecast by 16.7%: ¥5.00B against ¥6.00B.",
        "Q4 alone: sales 0.0%, operating profit −33.3% on the year.",
        "Forecast for the new year: operating profit +10.0%.",
    ]


def test_a_revision_alone_and_profits_revised_in_opposite_ways():
    year = {"forecast_year_end": date(2026, 3, 31)}
    earlier = year | {"disclosed_on": date(2026, 1, 5), "forecast_net_income": 40e8}
    revised = year | {"forecast_operating_profit": 54e8, "forecast_net_income": 50e8}
    (told,) = news(books("A")[:-1], earlier, revised)
    assert wording.disclosed(told, ENGLISH) == [
        "Raised its net income forecast, ¥4.00B → ¥5.00B (+25.0%).",
        "Cut its operating profit forecast, ¥6.00B → ¥5.40B (−10.0%).",
    ]


def test_over_a_long_span_a_forecast_is_compared_with_the_years_first():
    (told,) = news(books("A"), after=date(2025, 4, 1))
    assert told.revisions == {"operating_profit": (72e8, 60e8)}


def test_a_correction_or_a_repeated_forecast_is_no_news():
    half = {"period_start": date(2025, 4, 1), "period_end": date(2025, 9, 30), "sales": 221e8}
    repeated = {"forecast_year_end": date(2026, 3, 31), "forecast_operating_profit": 60e8}
    assert news(books("A")[:-1], half, repeated) == []


@pytest.mark.parametrize(
    ("new", "old", "said"),
    [
        (5, -5, "黒字転換"),
        (5, 0, "黒字転換"),
        (-5, 5, "赤字転落"),
        (-1, -5, "赤字縮小"),
        (-9, -5, "赤字拡大"),
        (0, 5, "−100.0%"),
        (0, 0, "0.0%"),
    ],
)
def test_a_loss_is_put_in_words(new, old, said):
    assert wording.change_of(Comparison(new, old), JAPANESE) == said


def test_every_changed_line_is_told_the_largest_in_money_first():
    before = opening(**forecast(sales=1000e9, operating_profit=80e9, net_income=50e9))
    after = third_quarter(**forecast(sales=990e9, operating_profit=10e9, net_income=-10e9))
    assert said(before, after) == [
        "Cut its operating profit forecast, ¥80.0B → ¥10.0B (−87.5%).",
        "Cut its net income forecast to a loss, ¥50.0B → −¥10.0B.",
        "Cut its sales forecast, ¥1.00T → ¥990B (−1.0%).",
    ]


def test_a_first_forecast_of_a_loss_outweighs_a_smaller_raise():
    before = opening(**forecast(operating_profit=-200e9))
    after = third_quarter(**forecast(operating_profit=-50e9, net_income=-600e9))
    (told,) = news(STATEMENTS.empty(), before, after)
    assert told.revision < 0
    assert wording.headline(told, JAPANESE) == ["未公表だった純利益予想を−6,000億円の赤字と発表。"]
    assert [each.kind for each in told.findings] == ["first_loss", "raised"]


@pytest.mark.parametrize("left", [forecast(operating_profit=80e9), {"year": None}])
def test_a_line_that_results_leave_blank_is_no_longer_given(left):
    before = opening(**forecast(operating_profit=80e9, net_income=50e9))
    assert said(before, third_quarter(**left))[-1] == "Gave no net income forecast (it was ¥50.0B)."


def test_a_line_given_again_recalls_the_last_and_a_revision_blanks_nothing():
    rows = [
        opening(**forecast(sales=1000e9, net_income=50e9)),
        stated("2025-11-10", "2025-09-30", sales=400e9, **forecast(sales=1000e9)),
        stated("2026-01-10", **forecast(net_income=20e9)),
    ]
    assert said(*rows) == ["Gave its net income forecast again, ¥20.0B (the last was ¥50.0B)."]


def test_a_full_year_is_set_against_the_last_forecast_before_its_day():
    rows = [
        opening(**forecast(operating_profit=100e9, net_income=40e9)),
        stated("2026-01-10", **forecast(net_income=50e9)),
        stated("2026-05-10", **forecast(net_income=45e9)),
        stated("2026-05-10", "2026-03-31", 2027, operating_profit=100.5e9, net_income=45e9)
        | forecast(operating_profit=110e9),
    ]
    assert said(*rows, words=JAPANESE) == [
        "通期の純利益は450億円で、会社予想の500億円を10.0%下回りました。",
        "通期の営業利益は1,005億円で、ほぼ会社予想どおり。",
        "新年度の純利益は予想の記載なし。",
    ]


@pytest.mark.parametrize(
    ("new", "ratio", "told"),
    [
        (120, None, "Raised its dividend forecast from ¥100 to ¥120 a share."),
        (80, None, "Cut its dividend forecast from ¥100 to ¥80 a share."),
        (0, None, "Cut its dividend forecast to nothing, from ¥100 a share."),
        (50, 2.0, None),
        (34, 3.0, None),
        (60, 2.0, "Raised its dividend forecast from ¥50 to ¥60 a share."),
        (40, 2.0, "Cut its dividend forecast from ¥50 to ¥40 a share."),
        (1000, 0.1, None),
        (400, None, "Its dividend forecast went from ¥100 to ¥400 a share: a rise, unless"),
        (50, None, "Its dividend forecast went from ¥100 to ¥50 a share: a cut, unless it allows"),
    ],
)
def test_a_dividend_is_compared_through_splits(new, ratio, told):
    rows = (
        opening(**forecast(dividend_per_share=100)),
        third_quarter(**forecast(dividend_per_share=new)),
    )
    found = said(*rows, splits=[(date(2025, 9, 29), ratio)] if ratio else ())
    assert [each[: len(told or each)] for each in found] == ([told] if told else [])


def test_a_halved_dividend_beside_a_cut_in_profit_is_a_cut():
    before = opening(**forecast(dividend_per_share=100, net_income=50e9))
    after = third_quarter(**forecast(dividend_per_share=50, net_income=20e9))
    assert [each.kind for each in findings(before, after)] == ["cut", "dividend_cut"]


def test_a_years_first_dividend_forecast_follows_last_years_and_the_declared_one_its_forecast():
    first = opening(dividend_per_share=90, **forecast(dividend_per_share=100))
    assert findings(first) == [DividendChange(100, 90, True, "last_year")]
    year = stated("2026-05-10", "2026-03-31", None, sales=950e9, dividend_per_share=110)
    assert findings(first, year) == [DividendChange(110, 100, False, "forecast")]


def test_profit_far_above_ordinary_profit_is_one_off():
    assert findings(opening(net_income=20e9, ordinary_profit=10e9)) == [OneOff(20e9, 8e9)]
    (told,) = news(
        STATEMENTS.empty(), opening(net_income=20e9, ordinary_profit=10e9), after=date(2025, 5, 1)
    )
    assert "about 14 times core profit" in wording.core_multiple(told, 112e9, ENGLISH)
    assert findings(opening(net_income=10e9, ordinary_profit=10e9)) == []
    windfall = stated("2025-11-17", **forecast(net_income=20e9))
    assert said(opening(**forecast(net_income=7e9, ordinary_profit=10e9)), windfall)[-1] == (
        "The forecast net income of ¥20.0B is mostly one-off gains: "
        "core profit would be about ¥8.00B."
    )


def test_without_ordinary_profit_an_outlying_quarter_is_one_off():
    starts = pl.date_range(date(2023, 1, 1), date(2025, 1, 1), "3mo", eager=True)
    quarters = [
        {"period_start": start, "period_end": after - date.resolution, "sales": 100}
        | {"disclosed_on": after.replace(day=25), "net_income": 90 if after == starts[-2] else 10}
        for start, after in pairwise(starts)
    ]
    assert findings(*quarters) == [OneOff(120, 40, quarter_end=date(2024, 9, 30))]


def test_late_results_do_not_bring_back_a_revision_that_was_told():
    rows = [
        opening(**forecast(net_income=50e9)),
        third_quarter(**forecast(net_income=50e9)),
        stated("2026-02-16", **forecast(net_income=60e9)),
    ]
    late = {"A": Late(DAY, ["results"])}
    (told,) = news(STATEMENTS.empty(), *rows, after=date(2026, 2, 16), late=late)
    assert wording.disclosed(told, ENGLISH) == [
        "Q3 results.",
        "Disclosed on Fri 2026-02-13, and received late.",
    ]


@pytest.mark.real_data
def test_real_third_quarters_match_plain_subtraction(real_data):
    given = pl.read_csv(
        real_data / "jp" / "statements.csv",
        schema_overrides={name: STATEMENTS.schema[name] for name in STATEMENTS.schema},
    ).filter(pl.col("disclosed_on") <= DAY)
    statements = pl.concat([STATEMENTS.schema.to_frame(), given], how="diagonal")
    statements = statements.sort("code", "disclosed_on", maintain_order=True)
    by_end = {
        (row["code"], row["period_end"].year, row["period_end"].month): row["operating_profit"]
        for row in statements.drop_nulls("operating_profit").iter_rows(named=True)
        if row["period_start"] and row["period_start"].month == 4
    }
    forecasts = statements.filter(forecast_year_end=date(2026, 3, 31))
    forecasts = forecasts.filter(pl.col("disclosed_on") > date(2026, 1, 15))
    forecasts = forecasts.drop_nulls("forecast_operating_profit")
    forecast = dict(forecasts.select("code", "forecast_operating_profit").iter_rows())
    ends = [(year, month) for year in (2022, 2023, 2024, 2025) for month in (3, 9, 12)]
    checked = 0
    for told in digest_statements(statements, date(2026, 1, 15)):
        profit = {end: by_end.get((told.code, *end), 0) for end in ends}
        if min(profit.values()) <= 0 or told.quarter != 3 or forecast.get(told.code, 0) <= 0:
            continue
        checked += 1
        new, old = (profit[year, 12] - profit[year, 9] for year in (2025, 2024))
        shares = sorted(profit[year, 12] / profit[year + 1, 3] for year in (2022, 2023, 2024))
        assert told.growth["operating_profit"] == (new, old)
        done = profit[2025, 12] / forecast[told.code]
        assert told.progress == ("operating_profit", pytest.approx(done), pytest.approx(shares[1]))
    assert checked > 100
