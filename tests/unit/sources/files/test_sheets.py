import gzip
import io
import json
import tracemalloc
import zipfile
from datetime import date

import polars as pl
import pytest
import xlsxwriter
from tests.support.files import BARS, PERIODS

from meigara.errors import InputError
from meigara.sources.files import limits, opening

ROWS = "1001,2025-11-04,100,110,90,105,5000\n130A,2025-11-05,200,220,180,210,6000\n"
CLEAN = BARS + ROWS
JAPANESE = "コード,日付,始値,高値,安値,終値,出来高\n" + ROWS
STORED = [("1001", date(2025, 11, 4), 105, 5000), ("130A", date(2025, 11, 5), 210, 6000)]
FRAME = pl.read_csv(CLEAN.encode(), try_parse_dates=True)


def saved(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(at, 0, row)
    return content.getvalue()


SAME_CONTENT = {
    "shift-jis": JAPANESE.replace("\n", "\r\n").encode("cp932"),
    "bom": JAPANESE.encode("utf-8-sig"),
    "unicode text": JAPANESE.replace(",", "\t").encode("utf-16"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "old mac": CLEAN.replace("\n", "\r"),
    "capitals and spaces": CLEAN.upper().replace(",", " , "),
    "title and gaps": "株価一覧\n\n" + CLEAN.replace("\n", "\n,,,,,,\n\n"),
    "notes": CLEAN + "合計,,,,,,11000\n※ 調整前の値です\n",
    "joined files": CLEAN.replace("130A", BARS + "130A"),
    "trailing commas": BARS + ROWS.replace("\n", ",\n"),
    "no last newline": CLEAN.rstrip(),
    "codes": CLEAN.replace("1001", "10010").replace("130A", "１３０ａ.T"),
    "gzip": gzip.compress(CLEAN.encode()),
    "parquet": saved(FRAME.write_parquet),
    "xlsx": saved(FRAME.write_excel),
    "xlsx with a cover": workbook(
        Cover=[["Read me"], ["Close of each day"]],
        Data=[["Prices"], [], *(line.split(",") for line in CLEAN.split())],
    ),
}


@pytest.mark.parametrize("form", SAME_CONTENT)
def test_each_way_of_saving_gives_the_same_rows(files, form):
    files.load(SAME_CONTENT[form], "prices.csv")
    assert files.stored("prices", "code", "date", "close", "volume") == STORED


@pytest.mark.parametrize("encoding", ["cp932", "utf-8"])
@pytest.mark.parametrize("name", ["ＡＢＣ　Ｌａｂ", "髙﨑㈱", "ｱｵｿﾞﾗ", "ミドリ"])
def test_a_file_with_hardly_any_japanese_keeps_it(files, name, encoding):
    files.load(f"code,name,sector\r\n1001,{name},卸売業\r\n".encode(encoding))
    assert files.stored("listings", "name", "sector") == [(name, "卸売業")]


def test_a_us_file_may_be_in_the_western_code_page(files):
    files.load("code,name,sector\nCAFE,Café Rosé’s Foods,Shops\n".encode("cp1252"), market="us")
    assert files.stored("listings", "name", market="us") == ["Café Rosé’s Foods"]


@pytest.mark.parametrize(
    "name", ["ＡＢＣ", "黒崎紙業", "富士織機", "Acme™", "# Café", "`é", "#", "\0é"]
)
def test_utf_8_is_never_taken_for_another_encoding(tmp_path, name):
    file = opening.UserFile(tmp_path, "us")
    for text in (name, f"code,name\nZQA,{name}\n" + "ZQB,Acme Holdings\n" * 40):
        assert file.text(text.encode()) == text


@pytest.mark.parametrize(
    ("name", "encoding"), [("ＡＢＣ", "cp932"), ("カクウ", "cp932"), ("Acme’s", "cp1252")]
)
def test_of_two_encodings_that_fit_the_one_that_reads_better_is_taken(tmp_path, name, encoding):
    text = f"code,name\nZQA,{name}\n" + "ZQB,Acme Holdings\n" * 40
    assert opening.UserFile(tmp_path, "us").text(text.encode(encoding)) == text


@pytest.mark.parametrize(("name", "encoding"), [("ビズ", "cp932"), ("ZQ’s", "cp1252")])
def test_a_us_file_that_reads_as_well_in_two_encodings_is_refused(refusal, name, encoding):
    content = f"code,name,sector\nZQA,{name},Shops\n".encode(encoding)
    assert "Shift-JIS or in Windows-1252" in refusal(content, market="us")


def test_a_short_row_has_left_off_its_empty_cells(files):
    files.load(f"{PERIODS},sales,equity\n1001,2025-05-13,2024-04-01,2025-03-31,7\n")
    assert files.stored("statements", "sales", "equity") == [(7, None)]


XLSX = SAME_CONTENT["xlsx"]
WIDE = BARS.replace("\n", ",split_ratio\n") + "1001,2025-11-04,1,1,1,1,1,\n"
DAMAGED = {
    "empty": (b"", "is empty"),
    "only a header": (BARS, "No rows stand under the header"),
    "no header": (ROWS, "has no header"),
    "a web page": ("<html><body>Too many requests</body></html>", "has no header"),
    "a picture": (b"\x89PNG\r\n\x1a\n\x81\x00\x81\x7f\x81", "is not text"),
    "cut in a row": (CLEAN[:-12], "row 3: 5 cells stand under 7 headers, so the file seems cut"),
    "cut in a code": (CLEAN + "13", "row 4, column 'date': the row ends before it"),
    "cut gzip": (SAME_CONTENT["gzip"][:-9], "not a sound gzip file"),
    "cut parquet": (SAME_CONTENT["parquet"][:-9], "not a sound Parquet file"),
    "cut xlsx": (XLSX[:-99], "not a sound Excel file"),
    "xlsx with a hole": (XLSX[:500] + XLSX[1500:], "not a sound Excel file"),
    "a column of lists": (saved(FRAME.with_columns(low=[1]).write_parquet), "not a plain value"),
    "open quote": (CLEAN.replace("5000", '"5000'), "row 2: a quote is opened"),
    "bare comma": (CLEAN.replace("6000", "6,000"), "row 3: 8 cells stand under 7 headers"),
    "bare comma before an empty cell": (WIDE + "1001,2025-11-05,1,1,1,1,6,500,\n", "row 3: 9"),
    "a lost cell": (CLEAN.replace("110,", ""), "row 2, column 'close': '5000' is outside"),
}


@pytest.mark.parametrize("fault", DAMAGED)
def test_a_damaged_file_is_refused_by_name(refusal, fault):
    content, problem = DAMAGED[fault]
    message = refusal(content, "prices.csv")
    assert "prices.csv" in message
    assert problem in message


def test_a_row_is_numbered_as_a_spreadsheet_shows_it(refusal):
    text = f'Title\n\n{BARS.strip()},memo\n\n1001,2025-11-04,1,1,1,1,1,"two\nlines"\n'
    assert "row 6, column 'low': 'x'" in refusal(text + "1001,2025-11-05,1,1,x,1,1,\n")
    rows = {2: BARS.strip().split(","), 5: [1001, "2025-11-05", 1, 1, "x", 1, 1]}
    assert "row 6, column 'low': 'x'" in refusal(workbook(Data=rows), "table.xlsx")


def test_an_archive_is_not_taken_for_a_workbook(refusal):
    def pack(content):
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("prices.csv", CLEAN)

    assert "Unpack it" in refusal(saved(pack), "download.zip")


def test_the_size_limit_holds_packed_and_unpacked(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", limits.MEGABYTE)
    large = (CLEAN + "\n" * limits.MEGABYTE).encode()
    long_texts = [[f"{row:x>30000}"] for row in range(40)]
    for content in (large, gzip.compress(large), workbook(Data=long_texts)):
        assert "more than the limit of 1 MB" in refusal(content)


def test_the_row_limit_holds_for_a_file_and_for_all_together(files, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    assert "limit of 3 rows" in refusal(BARS + ROWS * 40)
    assert "limit of 3 rows" in refusal(saved(pl.concat([FRAME, FRAME]).write_parquet))
    with pytest.raises(InputError, match="This import has more than the limit of 3 rows"):
        files.load_paths(files.save("a.csv", CLEAN), files.save("b.csv", CLEAN))


def test_the_limits_shrink_with_the_memory(refusal, monkeypatch):
    monkeypatch.setattr(limits, "memory", lambda: 2 * 10**9)
    many = pl.select(code=pl.repeat(1, 5_000_001, dtype=pl.Int8))
    assert "limit of 5,000,000 rows for 2.0 GB" in refusal(saved(many.write_parquet))
    wide = BARS.strip() + ",x" * 993 + "\n" * 31_000
    assert "limit of 30,000,000 cells of text" in refusal(wide)


def test_reading_a_small_file_reserves_little(files):
    file = opening.UserFile(files.save("a.csv.gz", gzip.compress(CLEAN.encode())), "jp")
    tracemalloc.start()
    try:
        assert file.content() == CLEAN.encode()
        assert tracemalloc.get_traced_memory()[1] < 10 * limits.MEGABYTE
    finally:
        tracemalloc.stop()


def test_the_file_limit(files, monkeypatch):
    monkeypatch.setattr(opening, "MAX_FILES", 2)
    for name in "abc":
        files.save(f"{name}.csv", CLEAN)
    with pytest.raises(InputError, match="over 2 files"):
        files.load_paths()


def test_the_limits_of_width_extent_and_nesting(refusal):
    assert "limit of 1,000 columns" in refusal(BARS.strip() + ",x" * 1000 + "\n")
    stray = workbook(Data={0: ["code"], 1_000_000: [None] * 99 + ["x"]})
    assert "1,000,001 rows by 100 columns" in refusal(stray, "table.xlsx")
    for depth in (21, 100_000):
        assert "nested more than 20" in refusal("[" * depth + "]" * depth, "deep.json")
    assert "not a sound JSON" in refusal(json.dumps({"data": [{"Code": "1"}]})[:-3], "cut.json")
