from datetime import date

import polars as pl
import pytest
from tests.support.learning import Study
from tests.support.markets import store_market

from meigara.market.tables import PRICES
from meigara.screening.checks import confirmations
from meigara.screening.steps import load_market
from meigara.settings.signals import SIGNAL_NAMES
from meigara.signals import candle_cache, signal_named
from meigara.signals.readings import shown_readings
from meigara.signals.steps import _worked, record_signals, shown_charts
from meigara.signals.tables import SIGNAL_TABLES
from meigara.sources.market_data import upsert
from meigara.storage.access import MarketContext, writing
from meigara.workspace import Workspace

ICHIMOKU = signal_named("ichimoku")
SHOWN = {"signals": {"ichimoku": "shown"}}


def record(context, *days):
    with context.store.database.transaction():
        record_signals(context, load_market(context, days), days)
        context.store.daily.publish()
    return context.store.daily.read(SIGNAL_TABLES["ichimoku"], "jp", days[0], days[-1])


def agrees(context, rows):
    found = _worked(context, ICHIMOKU, rows, rows.height)
    return found.passed or found.lines


@pytest.fixture
def ramp(home, store):
    """One stock that closes at 1000 + t on day t, and ranges from 5 below that to 10 above."""
    study = Study(home, store, stocks=1, days=330, first=date(2025, 1, 6))
    study.set_bars(
        {"code": "1000", "date": day, "close": 1000.0 + t, "high": 1010.0 + t, "low": 995.0 + t}
        for t, day in enumerate(study.days)
    )
    study.context = MarketContext(Workspace.load(home, SHOWN), store, study.context.market)
    return study


def middle(first, last):
    return (995 + first + 1010 + last) / 2


def test_the_daily_cloud_is_made_of_prices_25_days_old(ramp, store):
    row = record(ramp.context, ramp.days[100]).row(0, named=True)
    assert (row["daily_conversion"], row["daily_base"]) == (middle(92, 100), middle(75, 100))
    assert row["daily_span_a"] == (middle(67, 75) + middle(50, 75)) / 2
    assert row["daily_span_b"] == middle(24, 75)
    shown = shown_readings(store, ramp.context.settings, "jp", ramp.days[100], ["1000"], "ja")
    assert shown["1000"][0].text == "日足は三役好転、週足は履歴不足、月足は履歴不足"


def test_an_unfinished_week_or_month_has_only_its_days_so_far(ramp):
    wednesday = date(2025, 11, 12)
    today, monday, march = map(ramp.days.index, (wednesday, date(2025, 9, 16), date(2025, 3, 3)))
    row = record(ramp.context, *ramp.days[today : today + 20]).row(0, named=True)
    assert row["weekly_conversion"] == middle(monday, today)
    assert row["monthly_conversion"] == middle(march, today)
    assert row["monthly_base"] is None


def test_a_line_waits_for_its_whole_window(ramp):
    rows = record(ramp.context, *ramp.days[:80])
    waited = [rows[f"daily_{name}"].null_count() for name in ("conversion", "span_a", "score")]
    assert waited == [9, 51, 77]


def test_the_chart_draws_the_cloud_ahead_and_the_lagging_span_behind(ramp):
    daily, weekly = shown_charts(ramp.context, "1000", ramp.days[100], "en")
    by_date = {row["date"]: row for row in daily.rows.to_dicts()}
    assert max(by_date) == ramp.days[125]
    assert (by_date[ramp.days[125]]["span_b"], by_date[ramp.days[101]]["close"]) == (
        middle(49, 100),
        None,
    )
    assert by_date[ramp.days[75]]["lagging"] == by_date[ramp.days[100]]["close"] == 1100
    assert weekly.rows.drop_nulls("close").row(-1)[:2] == (ramp.days[100], 1100)
    assert shown_charts(ramp.context, "9999", ramp.days[100], "en") == []


def test_a_signal_that_is_off_stores_nothing(ramp, home, store):
    off = Workspace.load(home, {"signals": {"ichimoku": "off"}})
    assert record(MarketContext(off, store, ramp.context.market), ramp.days[100]).is_empty()


@pytest.mark.parametrize("name", SIGNAL_NAMES)
def test_a_signal_is_worded_in_both_languages(name):
    signal = signal_named(name)
    assert set(signal.wording["en"]) == set(signal.wording["ja"]) >= {"title", *signal.scores}


class TestSevenYears:
    """A market with splits and halts, and with wrong prices of each kind long ago."""

    @pytest.fixture(scope="class")
    @classmethod
    def market(cls, tmp_path_factory):
        workspace = Workspace.load(tmp_path_factory.mktemp("seven-years"))
        with writing(workspace, "test") as store:
            made = store_market(store, stocks=20, days=1700)
            whole = made.prices.drop_nulls("close").group_by("code").len().filter(len=1700)
            codes = whole["code"].sort().to_list()
            context = MarketContext(workspace, store, workspace.market("jp"))

            def scale(code, first, last, factor, columns=("open", "high", "low", "close")):
                span = pl.col("date").is_between(made.days[first], made.days[last])
                bars = made.prices.filter(span, code=code).with_columns(pl.col(columns) * factor)
                upsert(store, "jp", PRICES, bars)

            scale(codes[0], 1000, 1000, 100)
            scale(codes[1], 610, 610, 100, ["high"])
            scale(codes[2], 900, -1, 0.1)  # a new level: history starts afresh
            scale(codes[3], 1300, 1480, 0)  # a long halt, across the edge of what a night reads
            yield context, made.days, codes, scale

    def test_a_span_equals_single_nights_and_the_second_calculation(self, market):
        context, days, codes, _ = market
        span = record(context, *days[-130:])
        for day in (days[-130], days[-1]):
            rows = span.filter(date=day)
            assert record(context, day).equals(rows)
            assert agrees(context, rows) is True
        assert rows["monthly_score"].count() > 10
        assert rows.filter(code=codes[2])["monthly_span_b"].item() is None
        spike, high = (rows.filter(code=code) for code in codes[:2])
        for row in (spike, high):
            assert row["monthly_span_b"].item() < 10 * row["monthly_conversion"].item()

    def test_a_night_reads_no_old_bars_until_they_change(self, market, monkeypatch):
        context, days, codes, scale = market
        before = dict(record(context, days[-2]).select("code", "monthly_span_b").rows())
        with monkeypatch.context() as patch:
            patch.setattr(candle_cache, "load_bars", lambda *_: pytest.fail("old bars were read"))
            record(context, days[-1])
        scale(codes[4], 1150, 1150, 2.9, ["high"])
        corrected = record(context, days[-2])
        assert corrected.filter(code=codes[4])["monthly_span_b"].item() > before[codes[4]]
        confirmations.add(context.store, "jp", codes[0], days[1000])
        confirmed = record(context, days[-2])
        # The closes after the spike are now the suspect ones, until history starts afresh.
        assert confirmed.filter(code=codes[0])["monthly_span_b"].item() is None
        assert agrees(context, confirmed) is True


def test_a_stray_bar_years_before_the_rest_changes_nothing(ramp, monkeypatch):
    before = record(ramp.context, ramp.days[-1])
    ramp.set_bars([{"code": "1000", "date": date(2021, 3, 1), "close": 900.0}])
    for _ in range(2):
        assert record(ramp.context, ramp.days[-1]).equals(before)
    monkeypatch.setattr(
        candle_cache, "load_bars", lambda *_: pytest.fail("empty years were read again")
    )
    record(ramp.context, ramp.days[-1])


def test_a_split_learned_later_reaches_the_months_that_were_adjusted_for_it(ramp):
    ramp.set_bars(
        {"code": "1000", "date": day, "close": 500.0, "adjusted_on": ramp.days[-1]}
        for day in ramp.days
    )
    record(ramp.context, ramp.days[-1])
    split = {"close": 500.0, "split_ratio": 2.0, "adjusted_on": ramp.days[-1]}
    ramp.set_bars([{"code": "1000", "date": ramp.days[-2]} | split])
    assert record(ramp.context, ramp.days[-1]).select("^.*(base|span_a)$").row(0)[:4] == (500,) * 4
