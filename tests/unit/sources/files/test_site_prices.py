from datetime import date, timedelta

import pytest
from tests.support.files import BARS

from meigara.errors import InputError

HEADER = "Date,Open,High,Low,Close,Volume\n"
ONE_STOCK = HEADER + "2025-11-04,100,110,90,105,5000\n"


def bars_on(days):
    return HEADER + "".join(f"{day},1,1,1,1,1\n" for day in days)


@pytest.mark.parametrize(
    ("name", "market", "code"),
    [
        ("1001.T_daily.csv", "jp", "1001"),
        ("130a_jp_d.csv", "jp", "130A"),
        ("2025.T.csv", "jp", "2025"),
        ("2002.csv", "jp", "2002"),
        ("ACME (1).csv", "us", "ACME"),
        ("acme_us_d.csv", "us", "ACME"),
        ("acm-b.us.txt", "us", "ACM-B"),
    ],
)
def test_a_files_name_gives_its_stock(files, name, market, code):
    files.load(ONE_STOCK, name, market)
    stored = files.stored("prices", "code", "adjusted_on", market=market)
    assert stored == [(code, date(2025, 11, 4))]


@pytest.mark.parametrize(
    ("name", "market"),
    [
        ("2025.csv", "jp"),
        ("2024-01-05.csv", "jp"),
        ("ACME.csv", "jp"),
        ("1001.T.csv", "us"),
        ("my_prices.csv", "us"),
    ],
)
def test_a_year_a_word_or_another_markets_code_does_not(refusal, name, market):
    assert "Name the stock with --code" in refusal(ONE_STOCK, name, market)


def test_code_names_one_file_that_does_not_name_itself(files, refusal):
    assert "No row is of 1002" in refusal(BARS + "1001,2025-11-04,1,1,1,1,1\n", code="1002")
    assert "not a code of market jp" in refusal(ONE_STOCK, code="ACME")
    with pytest.raises(InputError, match="would all take it"):
        files.load_paths(
            files.save("a.csv", ONE_STOCK), files.save("b.csv", ONE_STOCK), code="1002"
        )
    files.load(ONE_STOCK, "1001.csv", code="1002.T")
    assert files.stored("prices", "code") == ["1002"]


FIELDS, TICKERS, FIGURES = "Close,High,Low,Open,Volume", ",ACME" * 5, "105,110,90,100,5000"


@pytest.mark.parametrize(
    "text",
    [
        f"Price,{FIELDS}\nTicker{TICKERS}\nDate,,,,,\n2025-11-04,{FIGURES}\n",
        f"Ticker{TICKERS}\nPrice,{FIELDS}\nDate,,,,,\n2025-11-04,{FIGURES}\n",
        f",{FIELDS}\n{TICKERS}\nDate,,,,,\n2025-11-04,{FIGURES}\n",
        f"Date,{FIELDS}\n{TICKERS}\n2025-11-04,{FIGURES}\n",
        f"Price,Date,{FIELDS}\nTicker,{TICKERS}\n0,2025-11-04,{FIGURES}\n",
        f"Price,{FIELDS},memo,\nTicker{TICKERS},TODO,\n2025-11-04,{FIGURES},,\n",
    ],
    ids=["by column", "by ticker", "unnamed levels", "no index", "reset index", "edited"],
)
def test_each_two_row_header_of_yfinance(files, text):
    imported = files.load(text, "download.csv", "us")
    stored = files.stored("prices", "code", "date", "open", "close", market="us")
    assert stored == [("ACME", date(2025, 11, 4), 100, 105)]
    assert not imported.left_out


@pytest.mark.parametrize(
    "upper",
    ["Close,Close,High,High,Low,Low,Open,Open,Volume,Volume", "Close,,High,,Low,,Open,,Volume,"],
    ids=["repeated", "merged"],
)
def test_stocks_side_by_side_each_get_their_own_columns(files, upper):
    text = f"Price,{upper}\nTicker{',1001.T,130A.T' * 5}\nDate{',' * 10}\n"
    files.load(text + "2025-11-04,1,,1,,1,,1,,10,\n2025-11-05,2,7,2,7,2,7,2,7,20,70\n")
    stored = files.stored("prices", "code", "close", "volume")
    assert stored == [("1001", 1, 10), ("1001", 2, 20), ("130A", 7, 70)]


def test_a_download_of_the_other_market_is_refused(refusal):
    text = f"Price,{FIELDS}\nTicker{TICKERS}\n2025-11-04,{FIGURES}\n"
    assert "holds 'ACME', which is not a code of market jp" in refusal(text, "1001.csv")


def test_a_split_in_the_file_is_undone(files):
    header = HEADER.replace("\n", ",Stock Splits\n")
    rows = "2025-11-04,100,100,100,100,4000,0\n2025-11-05,102,102,102,102,4000,4\n"
    imported = files.load(header + rows, "1001.csv")
    stored = files.stored("prices", "close", "volume", "split_ratio")
    assert stored == [(400, 1000, 1), (102, 4000, 4)]
    assert "splits are not known" not in " ".join(imported.notes)


def test_a_stored_split_outlives_an_adjusted_file_and_undoes_it(files):
    files.load(f"{BARS.strip()},split_ratio\n1001,2025-11-05,102,102,102,102,1,4\n")
    files.load(HEADER + "2025-11-04,100,100,100,100,1\n2025-11-05,102,102,102,102,1\n", "1001.csv")
    assert files.stored("prices", "close", "split_ratio") == [(400, None), (102, 4)]


def test_yahoo_japans_adjusted_close_leaves_no_cliff(files):
    rows = "2025年11月5日,102,102,102,102,40,102\n2025年11月4日,400,440,360,400,10,100\n"
    files.load("日付,始値,高値,安値,終値,出来高,調整後終値\n" + rows, "1001.T.csv")
    assert files.stored("prices", "high", "close", "volume") == [(440, 400, 10), (102, 102, 40)]
    assert files.stored("prices", "split_ratio") == [1, 4]


def test_unknown_splits_and_a_gap_between_downloads_are_told(files):
    assert "splits are not known" in " ".join(files.load(ONE_STOCK, "1001.csv").notes)
    later = files.load(HEADER + "2025-11-05,50,55,45,52.5,10000\n", "1001.csv")
    assert "share no day with the others" in " ".join(later.notes)


def test_the_user_may_say_whether_prices_are_adjusted(files):
    files.load(ONE_STOCK, "1001.csv", is_adjusted=False)
    files.load(BARS + "1002,2025-11-04,1,1,1,1,1\n", is_adjusted=True)
    files.load(BARS + "1003,2025-11-04,1,1,1,1,1\n")
    assert files.stored("prices", "adjusted_on") == [None, date(2025, 11, 4), None]


def test_weekly_bars_are_refused(refusal):
    mondays = (date(2025, 10, 6) + timedelta(weeks=week) for week in range(6))
    assert "weekly or monthly bars" in refusal(bars_on(mondays), "1001.csv")


@pytest.mark.parametrize(("slip", "word"), [(-1, "a day early"), (1, "a day late")])
def test_dates_moved_by_a_lost_time_zone_are_refused(refusal, slip, word):
    days = (date(2025, 12, day) + timedelta(slip) for day in (1, 2, 3, 4, 5, 8, 9, 10, 11, 12))
    assert word in refusal(bars_on(days), "1001.csv")
