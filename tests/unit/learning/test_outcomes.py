from datetime import date
from statistics import median

import pytest
from tests.support.learning import Study

from meigara.learning import records


def five_day_return(n):
    """From the open of day 1 to the close of day 5 is four days' gain."""
    return (1 + n / 10_000) ** 4 - 1


@pytest.fixture
def study(home, store):
    return Study(home, store, stocks=12, days=8)


def first_outcomes(study):
    study.run(*study.days)
    return {row["code"]: row for row in study.outcomes(5, study.days[0]).iter_rows(named=True)}


def bar(study, day, **prices):
    return {"code": "1000", "date": study.days[day], "open": 1000.0, "close": 1000.0} | prices


def test_return_runs_from_the_next_open_to_the_horizons_close(study):
    study.set_bars(
        [bar(study, 0, close=900.0), bar(study, 1, open=800.0), bar(study, 5, close=880.0)]
    )
    assert first_outcomes(study)["1000"]["stock_return"] == pytest.approx(0.10)


def test_a_split_inside_the_horizon_is_no_loss(study):
    study.set_bars(
        bar(study, day, open=200.0, close=210.0, split_ratio=5.0 if day == 3 else 1.0)
        for day in range(3, 8)
    )
    assert first_outcomes(study)["1000"]["stock_return"] == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("day", "prices"),
    [
        (1, {"open": None}),
        (1, {"open": 0.0}),
        (1, {"open": 10.0}),
        (1, {"open": 100_000.0, "close": 100_000.0}),
        (5, {"close": None}),
        (5, {"close": 0.0}),
        (5, {"close": 100_000.0}),
    ],
)
def test_an_absent_or_suspect_price_is_never_carried(study, day, prices):
    study.set_bars([bar(study, day, **prices)])
    row = first_outcomes(study)["1000"]
    assert row["status"] == "missing_price"
    assert [row[name] for name in ("stock_return", "peer_return", "excess_return")] == [None] * 3
    assert not row["is_delisted"]


def test_no_return_spans_a_restart_of_history(home, store):
    study = Study(home, store, stocks=9, days=62)
    study.set_bars(bar(study, day, open=100.0, close=100.0) for day in range(10, 62))
    study.run(*study.days)
    assert study.outcomes(60, study.days[0]).filter(code="1000")["status"].item() == "missing_price"
    assert study.outcomes(5, study.days[50]).filter(code="1000")["stock_return"].item() == 0


def test_a_delisted_stock_is_counted(study, store):
    study.list_stocks([{"code": "1000", "delisted_on": study.days[3]}])
    study.set_bars(bar(study, day, open=None, close=None) for day in range(3, 8))
    row = first_outcomes(study)["1000"]
    assert (row["status"], row["is_delisted"]) == ("missing_price", True)
    assert records.matured(store, "jp").select("stocks", "missing", "delisted").row(0) == (
        12,
        1,
        1,
    )


def test_peers_are_the_sector_from_eight_returns_and_else_the_market(study):
    study.list_stocks({"code": code, "sector": "Ships"} for code in study.codes[8:])
    rows = first_outcomes(study)
    sector, market = (median(map(five_day_return, range(count))) for count in (8, 12))
    assert (rows["1002"]["peer_level"], rows["1009"]["peer_level"]) == ("sector", "market")
    assert rows["1002"]["excess_return"] == pytest.approx(five_day_return(2) - sector)
    assert rows["1009"]["excess_return"] == pytest.approx(five_day_return(9) - market)


def test_the_sector_is_the_one_stored_on_the_scored_day(study):
    study.list_stocks([{"code": "1002", "sector": "Ships", "valid_from": study.days[2]}])
    assert first_outcomes(study)["1002"]["peer_level"] == "sector"


@pytest.mark.parametrize(
    ("thin", "other", "first", "is_pooled"),
    [
        ("us", "jp", date(2025, 6, 2), True),  # Tokyo closes first on the same date
        ("jp", "us", date(2025, 6, 2), False),
        ("jp", "us", date(2025, 7, 16), True),  # Marine Day puts Tokyo's fifth day later
        ("us", "jp", date(2025, 7, 16), False),
    ],
)
def test_other_markets_count_only_if_final_by_this_close(
    home, store, thin, other, first, is_pooled
):
    first_outcomes(Study(home, store, other, stocks=10, days=8, first=first))
    row = first_outcomes(Study(home, store, thin, stocks=3, days=8, first=first))["1000"]
    peers = [*range(3), *range(10 * is_pooled)]
    assert row["peer_level"] == "all"
    assert row["peer_return"] == pytest.approx(median(map(five_day_return, peers)))


def test_a_missed_run_leaves_its_outcomes_to_the_next(study, store):
    study.run(*study.days[:5])
    assert study.outcomes(5).is_empty()
    study.run(study.days[7])
    written = records.matured(store, "jp").select("date", "written_on").rows()
    assert written == [(day, study.days[7]) for day in study.days[:3]]
    assert study.outcomes(5, study.days[0])["stock_return"][7] == pytest.approx(five_day_return(7))


def test_outcomes_never_change_once_written(study):
    study.run(*study.days[:6])
    before = study.outcomes(5, study.days[0])
    study.set_bars([bar(study, 5, close=1200.0)])
    study.run(study.days[5])
    study.run(study.days[6])
    assert before.height == 12
    assert study.outcomes(5, study.days[0]).equals(before)


def test_a_day_scored_years_late_gets_its_outcomes_from_the_next_run(home, store):
    study = Study(home, store, stocks=9, days=330)
    study.run(study.days[-2])
    study.score(study.days[:1])
    study.complete(study.days[0])
    study.run(study.days[-1])
    assert study.outcomes(5)["stock_return"].to_list() == pytest.approx(
        [five_day_return(n) for n in range(9)]
    )
    assert study.outcomes(60)["status"].to_list() == ["ok"] * 9


def test_dividends_count_from_the_day_after_the_purchase_to_the_last(study):
    paid = {1: 7.0, 2: 10.0, 5: 2.5, 6: 100.0}
    halved = {"open": 500.0, "close": 500.0}
    study.set_bars(
        bar(study, day, dividend=paid.get(day, 0.0), split_ratio=2.0 if day == 4 else 1.0)
        | (halved if day >= 4 else {})
        for day in range(8)
    )
    study.set_bars([bar(study, day, code="1001", dividend=0.0) for day in range(8)])
    found = first_outcomes(study)
    assert found["1000"]["stock_return"] == pytest.approx((10 + 2 * 2.5) / 1000)
    counted = [found[code]["has_dividends"] for code in ("1000", "1001", "1002")]
    assert counted == [True, True, False]
