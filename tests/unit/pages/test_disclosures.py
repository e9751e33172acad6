from datetime import date

import polars as pl
import pytest
from tests.support.reports import BOOKS, books

from meigara.market.tables import STATEMENTS
from meigara.pages import sentences
from meigara.pages.disclosures import Comparison, digest_statements
from meigara.render.wording import Wording

EVE, DAY = date(2026, 2, 12), date(2026, 2, 13)
ENGLISH, JAPANESE = Wording("en", "JPY"), Wording("ja", "JPY")


def news(statements, *later, after=EVE):
    rows = pl.DataFrame(
        [{"code": "A", "disclosed_on": DAY} | row for row in later], STATEMENTS.schema
    )
    return digest_statements(pl.concat([statements, rows]), after)


def test_a_third_quarter_gives_its_own_growth_the_progress_and_the_revision():
    # Sales 345 - 220 = 125 after 100; profit 54 - 24 = 30 after 20; 54 / 72; median of 60, 70, 80%.
    (told,) = news(books("A"))
    assert sentences.disclosed(told, JAPANESE) == [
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
    assert sentences.disclosed(told, ENGLISH) == sentences.disclosed(expected, ENGLISH)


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
    assert sentences.disclosed(told, JAPANESE)[-1] == "営業利益は累計で赤字。"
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
    assert sentences.disclosed(told, ENGLISH) == [
        "Q4 alone: sales 0.0%, operating profit −33.3% on the year.",
        "Forecast for the new year: operating profit +10.0%.",
    ]


def test_a_revision_alone_and_profits_revised_in_opposite_ways():
    year = {"forecast_year_end": date(2026, 3, 31)}
    earlier = year | {"disclosed_on": date(2026, 1, 5), "forecast_net_income": 40e8}
    revised = year | {"forecast_operating_profit": 54e8, "forecast_net_income": 50e8}
    (told,) = news(books("A")[:-1], earlier, revised)
    assert sentences.disclosed(told, ENGLISH) == [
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
    assert sentences.change_of(Comparison(new, old), JAPANESE) == said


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
