"""Adjusted prices, made here from known ones as a site would make them."""

import math
from datetime import date

import pytest
from pytest import approx
from tests.support.files import BARS, PERIODS, scores
from tests.support.yahoo_server import CALENDAR

from meigara.errors import InputError
from meigara.sources.taking_back import undo_import

DAYS = CALENDAR.days(date(2025, 3, 3), date(2025, 6, 30))
SPLIT_DAY, EX_DATES = date(2025, 5, 22), (date(2025, 4, 2), date(2025, 6, 10))
TRADED = {
    day: (80 + n % 7 + n * 0.06) / (2 if day >= SPLIT_DAY else 1) for n, day in enumerate(DAYS)
}
PAID = dict(zip(EX_DATES, (0.8, 0.45), strict=True))
WEBSITE = ("Adj Close",)
HISTORY = ("Dividends", "Stock Splits")


def download(columns, first="03-03", last="06-30", on=None, split=2):
    """ZQA's file, made on the day `on`. Without `Adj Close` it is adjusted for dividends too."""
    first, last, on = (date.fromisoformat(f"2025-{day}") for day in (first, last, on or last))
    lines = [",".join(("Date,Open,High,Low,Close,Volume", *columns))]
    for day in (day for day in DAYS if first <= day <= last):
        basis = split if day < SPLIT_DAY <= on else 1
        later = (ex for ex in EX_DATES if day < ex <= on)
        factor = math.prod(1 - PAID[ex] / TRADED[DAYS[DAYS.index(ex) - 1]] for ex in later)
        close = TRADED[day] / basis
        cells = {
            "Adj Close": close * factor,
            "Dividends": PAID.get(day, 0) / basis,
            "Stock Splits": split if day == SPLIT_DAY else 0,
        }
        prices = [close if "Adj Close" in columns else close * factor] * 4
        lines.append(",".join(map(str, (day, *prices, 1e6 * basis, *map(cells.get, columns)))))
    return "\n".join(lines) + "\n"


def load(files, content, **options):
    return files.load(content, "ZQA.csv", "us", **options)


def stored(files, column):
    rows = files.stored("prices", "date", column, market="us")
    return {day: value for day, value in rows if value not in (None, 0, 1)}


def company(files, *counts):
    files.load("code,name,sector\nZQA,Zqa,Shops\n", market="us")
    rows = "".join(f"ZQA,{day},2024-01-01,2024-12-31,{count}\n" for day, count in counts)
    files.load(f"{PERIODS},shares_outstanding\n{rows}", market="us")


def scored(files, day, column):
    return scores(files.workspace, day, "us")[column].item()


@pytest.mark.parametrize("columns", [HISTORY, WEBSITE + HISTORY], ids=["default", "no auto_adjust"])
def test_a_file_with_its_own_splits_and_dividends_is_put_back_as_traded(files, columns):
    load(files, download(columns))
    assert stored(files, "close") == approx(TRADED)
    assert stored(files, "dividend") == approx(PAID)
    assert set(stored(files, "volume").values()) == {1e6}
    assert stored(files, "split_ratio") == {SPLIT_DAY: 2}


def test_dividends_are_read_from_the_adjusted_close_and_follow_a_split_told_later(files):
    load(files, download(WEBSITE))
    files.load(f"{BARS.strip()},split_ratio\nZQA,{SPLIT_DAY},1,1,1,1,1,2\n", market="us")
    assert stored(files, "dividend") == approx(PAID)


def test_a_spin_off_leaves_the_share_count_alone(files):
    load(files, download(WEBSITE + HISTORY, split=1.281))
    assert stored(files, "close") == approx(TRADED)
    assert (stored(files, "split_ratio"), stored(files, "price_factor")) == ({}, {SPLIT_DAY: 1.281})


def test_an_unfinished_bar_is_left_out_but_its_split_is_undone(files):
    rows = "2026-02-27,50,50,50,50,8,0\n2026-03-02,51,51,51,51,1,4\n"
    load(files, "Date,Open,High,Low,Close,Volume,Stock Splits\n" + rows)
    assert files.stored("prices", "close", "volume", market="us") == [(200, 2)]


def test_a_bar_that_yahoo_left_empty_erases_nothing(files):
    load(files, download(WEBSITE))
    load(files, download(WEBSITE, "06-27", "06-27") + "2025-06-30" + ",null" * 6 + "\n")
    assert stored(files, "close")[DAYS[-1]] == approx(TRADED[DAYS[-1]])


def test_a_file_adjusted_for_dividends_after_its_end_gives_no_market_cap(files):
    company(files, ("2025-02-20", 1e8), ("2025-07-20", 2e8))
    load(files, download(HISTORY, last="05-15", on="06-30"))
    assert scored(files, date(2025, 5, 15), "market_cap") is None


@pytest.mark.parametrize("order", ["old first", "new first", "together"])
@pytest.mark.parametrize("columns", [WEBSITE, ()], ids=["splits", "splits and dividends"])
def test_a_split_between_two_downloads_is_found_in_their_overlap(files, order, columns):
    company(files, ("2025-02-20", 1e8))
    old = files.save("ZQA.csv", download(WEBSITE, last="05-15"))
    new = files.save("ZQA (1).csv", download(columns, first="05-01"))
    imports = {"old first": [[old], [new]], "new first": [[new], [old]], "together": [[new, old]]}
    for paths in imports[order]:
        imported = files.load_paths(*paths, market="us")
    assert "ZQA has a split of 2 from 2025-05-16" in " ".join(imported.notes)
    today = scores(files.workspace, DAYS[-1], "us").row(0, named=True)
    assert today["return_60"] == approx(2 * TRADED[DAYS[-1]] / TRADED[DAYS[-61]] - 1)
    assert today["market_cap"] == approx(2e8 * TRADED[DAYS[-1]])
    before = files.store_files()
    files.load_paths(new, old, market="us")
    assert files.store_files() == before


def test_a_found_split_comes_after_the_last_old_share_count_until_its_day_is_told(files):
    company(files, ("2025-02-20", 1e8), ("2025-05-19", 1.01e8), ("2025-06-20", 2.02e8))
    load(files, download(WEBSITE, last="05-15"))
    load(files, download(WEBSITE, first="05-01"))
    assert stored(files, "split_ratio") == {date(2025, 5, 20): 2}
    assert scored(files, SPLIT_DAY, "market_cap") == approx(2.02e8 * TRADED[SPLIT_DAY])
    load(files, download(HISTORY, first="05-21"))
    assert stored(files, "split_ratio") == {SPLIT_DAY: 2}
    assert stored(files, "close") == approx(TRADED)


def test_prices_as_traded_stand_and_a_split_that_they_lacked_is_found(files):
    rows = "".join(f"ZQA,{day}{f',{TRADED[day]}' * 4},1\n" for day in DAYS[30:])
    company(files, ("2025-02-20", 1e8), ("2025-04-01", 1e8))
    files.load(BARS + rows, market="us")
    load(files, download(()))
    closes = stored(files, "close")
    assert [closes[day] for day in DAYS[30:]] == [TRADED[day] for day in DAYS[30:]]
    assert stored(files, "split_ratio") == {SPLIT_DAY: 2}
    assert closes[DAYS[29]] == approx(TRADED[DAYS[29]])
    assert scored(files, DAYS[5], "market_cap") is None


def test_a_file_that_ends_before_a_known_split_is_put_on_the_known_basis(files):
    load(files, download(HISTORY, first="04-15"))
    load(files, download(WEBSITE + HISTORY, last="05-01", on="06-30"))
    assert stored(files, "close") == approx(TRADED)
    assert stored(files, "dividend") == approx(PAID)


def test_a_file_with_its_own_columns_mends_adjusted_bars_before_it(files):
    load(files, download(()))
    load(files, download(HISTORY, first="04-02"))
    closes = stored(files, "close")
    assert [closes[day] for day in DAYS[22:]] == approx([TRADED[day] for day in DAYS[22:]])
    assert closes[DAYS[21]] == approx(TRADED[DAYS[21]] - 0.8)


def test_a_cliff_between_two_stored_downloads_goes_with_the_whole_history(files):
    for text, day in (
        (download(WEBSITE, last="05-15"), "05-15"),
        (download(WEBSITE, "05-01"), "06-30"),
    ):
        header, *rows = text.splitlines()
        load(files, "\n".join([f"{header},adjusted_on", *(f"{row},2025-{day}" for row in rows)]))
    load(files, download(WEBSITE, first="04-01"))
    halved = {day: close / (2 if day < SPLIT_DAY else 1) for day, close in TRADED.items()}
    assert stored(files, "close") == approx(halved)


def test_one_corrected_bar_is_taken_and_is_no_split(files):
    load(files, download(WEBSITE, last="05-14") + "2025-05-15,8,8,8,8,1,8\n")
    load(files, download(WEBSITE, first="05-01", last="05-20"))
    assert stored(files, "close") == approx({d: TRADED[d] for d in DAYS if d <= date(2025, 5, 20)})
    assert not stored(files, "split_ratio")


def test_another_stocks_prices_are_refused(files):
    load(files, download(WEBSITE))
    before = files.store_files()
    rows = "".join(f"{day}{f',{30 + n % 2}' * 4},1\n" for n, day in enumerate(DAYS[:9]))
    with pytest.raises(InputError, match=r"contradicts the other prices of ZQA on 8 of 9"):
        load(files, "Date,Open,High,Low,Close,Volume\n" + rows)
    assert files.store_files() == before


def test_an_undo_takes_back_the_found_split_too(files):
    load(files, download(WEBSITE, first="05-01"))
    before = stored(files, "close")
    load(files, download(WEBSITE, last="05-15"))
    undo_import(files.workspace, "us", lambda _: None)
    assert (stored(files, "close"), stored(files, "split_ratio")) == (before, {})
