from datetime import date

import polars as pl
import pytest
from tests.support.screening import DAY, Screened, frame, statement

from meigara.market.tables import STATEMENTS
from meigara.pages.company.record import multiples, peers, record
from meigara.pages.company.record_page import place_in_history
from meigara.render.wording import Wording


def test_a_result_is_set_against_the_year_before_and_the_last_forecast():
    year = {"forecast_year_end": "2025-03-31"}
    found = record(
        frame(
            STATEMENTS,
            [
                statement("2024-05-10", "2023-04-01", "2024-03-31", sales=100, net_income=-5)
                | {"forecast_year_end": date(2025, 3, 31), "forecast_sales": 120},
                statement("2024-10-01", forecast_net_income=10, **year),
                statement("2025-05-09", "2024-04-01", "2025-03-31", sales=150, net_income=8),
            ],
        )
    )
    shown = ("sales", "net_income", "sales_growth", "net_income_growth")
    assert found.years.select(shown).rows() == [(100, -5, None, None), (150, 8, 0.5, None)]
    assert found.forecasts.select("is_result", *shown).rows() == [
        (False, 120, None, None, None),
        (False, 120, 10, None, None),
        (True, 150, 8, 0.25, -0.2),
    ]


def test_single_quarters_are_summed_into_the_years_to_the_latest():
    starts = pl.date_range(date(2023, 1, 1), date(2025, 4, 1), "3mo", eager=True)
    ends = starts.dt.offset_by("3mo").dt.offset_by("-1d")
    quarters = [
        statement(end, start, end, sales=10 + at)
        for at, (start, end) in enumerate(zip(starts, ends, strict=True))
    ]
    found = record(frame(STATEMENTS, quarters))

    assert found.years.select("period_end", "sales").rows() == [
        (date(2024, 6, 30), 12 + 13 + 14 + 15),
        (date(2025, 6, 30), 16 + 17 + 18 + 19),
    ]
    assert found.quarters["sales_growth"][-1] == pytest.approx(19 / 15 - 1)


def test_results_that_the_table_of_quarters_leaves_out_are_still_known_as_results():
    years = [statement(f"{x}-05-10", f"{x - 1}-04-01", f"{x}-03-31", sales=9) for x in (2024, 2025)]
    assert record(frame(STATEMENTS, years)).results_on == {date(2024, 5, 10), date(2025, 5, 10)}


def test_a_past_multiple_rests_on_the_profit_known_then(workspace, store):
    market = Screened(workspace, store)
    market.sound_company()
    market.report(DAY, "2025-01-01", "2025-12-31", net_income=1e9)
    market.save()

    weeks = multiples(market.context.as_of(DAY).history(date(2026, 2, 1), ["1001"]))

    assert weeks.rows() == [(date(2026, 2, 5), 20, 2), (DAY, 10, 2)]


def test_peers_are_rivals_and_then_the_sectors_nearest_in_size():
    day = pl.DataFrame(
        {
            "code": ["own", "huge", "near", "rival", "stranger"],
            "sector": ["Tools", "Tools", "Tools", "Ships", "Ships"],
            "market_cap": [100.0, 900, 60, 5, 100],
        }
    )
    assert list(peers(day, "own", ["rival"])["code"]) == ["own", "rival", "near", "huge"]


@pytest.mark.parametrize(
    ("now", "said"), [(1, "at its lowest"), (3, "higher than in 50% of"), (4, "at its highest")]
)
def test_a_multiple_at_an_end_of_its_range_is_called_so(now, said):
    assert said in place_in_history(now, pl.Series([1.0, 2, 3, 4]), Wording("en", "JPY"))
