from datetime import date

import polars as pl
import pytest

from meigara.errors import InputError
from meigara.market.codes import normalise_code
from meigara.market.names import Directory

NAMES = {
    "1001": ("青空ホールディングス", "Aozora Holdings Co., Ltd."),
    "1010": ("ミドリ製粉", None),
    "1011": ("ミドリ製薬", None),
    "2001": ("ＡＢＣ商事", None),
    "3001": ("大和", None),
    "3002": ("大和", None),
}


@pytest.fixture(scope="module")
def directory():
    rows = [(code, *names, date(2025, 4, 1)) for code, names in NAMES.items()]
    rows.append(("2001", "いろは物産", None, None))
    return Directory(
        pl.DataFrame(rows, ["code", "name", "name_en", "valid_from"], orient="row"), "jp"
    )


@pytest.mark.parametrize(
    ("market", "code", "spellings"),
    [
        ("jp", "1001", ["1001", "10010", "1001.T", "1001.0", "１００１", "TYO:1001", "1001 JP"]),
        ("jp", "130A", ["130a", "130A0", "130A.T"]),
        ("jp", "1000", ["1000", "10000"]),
        ("jp", "99995", ["99995"]),
        ("jp", None, ["ACME", "", "青空", "10.5"]),
        ("us", "BLU-B", ["blu.b", "BLU/B", "BLU B", "NYSE:BLU.B", "blu-b.us"]),
        ("us", "NA", ["NA", "na.us"]),
        ("us", None, ["1001", "1001.T", "^GSPC"]),
    ],
)
def test_the_spellings_of_a_code(market, code, spellings):
    assert {normalise_code(text, market) for text in spellings} == {code}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("株式会社青空HD", "1001"),
        ("青空", "1001"),
        ("aozora holdings", "1001"),
        ("みどり製粉", "1010"),
        ("abc商事㈱", "2001"),
        ("いろは物産", "2001"),
    ],
)
def test_a_whole_name_finds_its_company_under_its_latest_name(directory, text, code):
    assert str(directory.require(text)) == f"{code} {NAMES[code][0]}"


@pytest.mark.parametrize(
    ("text", "nearest"),
    [("ミドリ", "1010 ミドリ製粉, 1011 ミドリ製薬"), ("大和", "3001 大和, 3002"), ("2010", "2001")],
)
def test_a_part_a_shared_name_or_a_slip_gets_the_nearest_instead(directory, text, nearest):
    with pytest.raises(InputError, match=f"the nearest are {nearest}"):
        directory.require(text)


def test_an_unknown_code_is_not_answered_with_a_request_for_the_code(directory):
    with pytest.raises(InputError, match=r"in the data has the code or name '8888'\.$"):
        directory.require("8888")
