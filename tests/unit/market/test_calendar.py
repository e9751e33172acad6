from datetime import UTC, date, datetime

import exchange_calendars
import jpholiday
import pytest

from meigara.market.calendar import TradingCalendar
from meigara.market.tokyo import TOKYO, _national_holidays
from meigara.market.us import US
from meigara.workspace import Workspace

tokyo, new_york = TradingCalendar(TOKYO.exchange), TradingCalendar(US.exchange)


@pytest.mark.parametrize(("calendar", "name"), [(tokyo, "XTKS"), (new_york, "XNYS")])
def test_trading_days_equal_those_of_exchange_calendars(calendar, name):
    sessions = exchange_calendars.get_calendar(name, start="2015-01-01", end="2027-12-31").sessions
    assert calendar.days(date(2015, 1, 1), date(2027, 12, 31)) == [s.date() for s in sessions]


@pytest.mark.parametrize(
    ("day", "following"),
    [
        (date(2015, 12, 30), date(2016, 1, 4)),
        (date(2020, 9, 30), date(2020, 10, 2)),
        (date(2026, 12, 30), date(2027, 1, 4)),
    ],
)
def test_tokyos_own_closures_never_move(day, following):
    assert tokyo.shift(day, 1) == following
    assert tokyo.shift(following, -1) == day


def test_shifting_from_a_closed_day():
    saturday = date(2026, 2, 14)
    assert [tokyo.shift(saturday, count).day for count in (-1, 0, 1)] == [13, 13, 16]


def test_shifting_across_several_years():
    assert tokyo.shift(date(2015, 1, 5), 3172) == date(2027, 12, 30)
    assert tokyo.days_between(date(2025, 12, 30), date(2026, 12, 30)) == 242


def test_an_unplanned_closure_is_a_setting(home):
    closed = {"markets": {"jp": {"closed_days": ["2026-02-13"]}}}
    workspace = Workspace.load(home, closed)
    assert workspace.market("jp").calendar.shift(date(2026, 2, 12), 1) == date(2026, 2, 16)
    assert workspace.market("us").calendar.is_open(date(2026, 2, 13))


@pytest.mark.parametrize(
    ("calendar", "moment", "day"),
    [
        (tokyo, datetime(2026, 2, 13, 6, 29, tzinfo=UTC), 12),
        (tokyo, datetime(2026, 2, 13, 6, 30, tzinfo=UTC), 13),
        (new_york, datetime(2026, 2, 13, 20, 59, tzinfo=UTC), 12),
        (new_york, datetime(2026, 2, 17, 1, 0, tzinfo=UTC), 13),  # the 16th is a holiday
    ],
)
def test_a_day_counts_once_its_session_has_ended(calendar, moment, day):
    assert calendar.latest_closed(moment) == date(2026, 2, day)


@pytest.mark.parametrize("year", [2009, 2019, 2021, 2026])
def test_tokyo_holidays_are_those_that_the_library_lists(year):
    assert _national_holidays(year) == {day for day, _ in jpholiday.year_holidays(year)}
