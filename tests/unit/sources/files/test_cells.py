from datetime import date

import polars as pl
import pytest
from tests.support.files import BARS, PERIODS

from meigara.errors import InputError
from meigara.sources.files.cells import CellReader
from meigara.sources.files.sheets import sheet_of


@pytest.fixture
def reader(workspace):
    def of(*texts, market="jp", order=None):
        sheet = sheet_of("f.csv", pl.DataFrame({"x": texts}))
        return CellReader(sheet, workspace.market(market), order)

    return of


def test_a_date_in_each_spelling(reader):
    spellings = [
        *("2025-11-03", "2025/11/3", "2025.11.03", "20251103", "20251103.0", '="2025/11/03"'),
        *(
            "2025年11月3日",
            "２０２５／１１／０３",
            "2025年11月3日(月)",
            "令和7年11月3日",
            "R7.11.3",
        ),
        *("3-Nov-25", "3 November 2025", "Nov 3, 2025", "Monday, November 3, 2025", "45964"),
        *("2025/11/3 15:30", "2025-11-03 00:00:00-05:00", "2025-11-02T15:00:00Z"),
    ]
    read = dict(zip(spellings, reader(*spellings).dates([0])[0], strict=True))
    assert read == dict.fromkeys(spellings, date(2025, 11, 3))


def test_a_moment_is_dated_at_its_exchange(reader):
    moment = "2025-11-04 06:00:00+09:00"
    assert reader(moment, market="us").dates([0])[0].item() == date(2025, 11, 3)
    assert reader(moment, market="jp").dates([0])[0].item() == date(2025, 11, 4)


@pytest.mark.parametrize(
    ("texts", "order", "first"),
    [
        (["03/04/2025", "13/04/2025"], None, date(2025, 4, 3)),
        (["03/04/2025", "03/14/2025"], None, date(2025, 3, 4)),
        (["04/04/2025"], None, date(2025, 4, 4)),
        (["03/04/2025"], "dmy", date(2025, 4, 3)),
        (["25/11/13"], "ymd", date(2025, 11, 13)),
    ],
)
def test_another_date_or_the_user_settles_the_order(reader, texts, order, first):
    assert reader(*texts, order=order).dates([0])[0][0] == first


@pytest.mark.parametrize(
    ("texts", "problem"),
    [
        (["03/04/2025"], "ambiguous: 2025-03-04 or 2025-04-03. Add --date-order mdy or"),
        (["25/11/13"], "ambiguous: 2025-11-13 or 2013-11-25"),
        (["13/04/2025", "04/13/2025"], "not a date"),
        *(([text], "not a date") for text in ("2025-02-30", "2025/3", "11月3日", "####", "0")),
    ],
)
def test_a_doubtful_date_is_refused(reader, texts, problem):
    with pytest.raises(InputError, match=problem):
        reader(*texts).dates([0])


def test_a_number_in_each_spelling(reader):
    expected = {
        **dict.fromkeys(("1234", "1,234", "１，２３４", "1 234", "+1234", "1.234E+03"), 1234),
        **dict.fromkeys(("¥1,234", "\\1,234", "1,234円", "$1,234.00", '="1234"'), 1234),
        **dict.fromkeys(("-500", "△500", "▲ 500", "−500", "(500)", "500-", "-$500"), -500),
        **dict.fromkeys(("-", "－", "―", "n/a", "#N/A", "NaN", "null"), None),
        "0.5": 0.5,
    }
    assert dict(zip(expected, reader(*expected).numbers([0])[0], strict=True)) == expected


@pytest.mark.parametrize(
    "text", ["1234,5", "12,34", "1.234,5", "1.2X", "12百万", "5%", "2:1", "inf", "#####", "1-2"]
)
def test_what_is_not_plainly_a_number_is_refused(reader, text):
    with pytest.raises(InputError, match=r"f\.csv, row 2, column 'x': .* is not a number"):
        reader("1", text).numbers([0])


@pytest.mark.parametrize(
    ("figures", "close", "volume"),
    [
        ("1.200;1.300;1.100;1.234,5;12.000", 1234.5, 12000),
        ("1.200;1.300;1.100;1.234;1.200.000", 1234, 1200000),
        ("1,200;1,300;1,100;1,234;1,200,000", 1234, 1200000),
        ("1.2;1.3;1.1;1.234;12000", 1.234, 12000),
    ],
)
def test_with_semicolons_any_cell_settles_the_decimal_mark(files, figures, close, volume):
    files.load(BARS.replace(",", ";") + f"1001;2025-11-04;{figures}\n")
    assert files.stored("prices", "close", "volume") == [(close, volume)]


@pytest.mark.parametrize("mark", ".,")
def test_with_semicolons_a_mark_that_nothing_settles_is_refused(refusal, mark):
    message = refusal(BARS.replace(",", ";") + f"1001;2025-11-04;990;999;980;1{mark}234;500\n")
    assert f"row 2, column 'close': '1{mark}234' is ambiguous" in message


def test_an_id_survives_a_spreadsheet_unless_it_was_rounded(files):
    files.load(f"{PERIODS},disclosure_id\n1001,2025-05-13,,,20250513500001.0\n")
    imported = files.load(f"{PERIODS},disclosure_id\n1002,2025-05-13,,,2.02505E+13\n")
    assert files.stored("statements", "disclosure_id") == ["20250513500001", None]
    assert any("rounded the disclosure ids" in note for note in imported.notes)


def test_text_loses_what_a_terminal_would_obey(reader):
    assert reader("\x1b[31m青空\x1b[0m\n水産\u202e", "A\u00a0B").text(0).to_list() == [
        "青空 水産",
        "A B",
    ]
