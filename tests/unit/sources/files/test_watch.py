import io

import polars as pl
import pytest

from meigara.errors import InputError
from meigara.portfolio import broker_files, watch
from meigara.sources.files.opening import UserFile

SBI = """"ポートフォリオ一覧",
"株式（現物/特定預り）",
"銘柄（コード）","買付日","数量","評価額",
"1001 青空","2025/03/12",50,51200,
"株式(現物/特定預り)合計",
"評価額","含み損益",
51200,+1950,
"銘柄（コード）","買付日","数量","評価額",
"130A 髙橋ロボ","2024/11/05",1300,5120,
"1001 青空","2025/01/10",50,51200,
"""


def as_workbook(rows):
    content = io.BytesIO()
    pl.DataFrame(rows).write_excel(content)
    return content.getvalue()


@pytest.fixture
def listed(files):
    files.load("code,name,sector\n1001,青空水産,水産\n130A,髙橋ロボ,機械\n5120,ＡＣＭＥ,機械\n")
    files.load("code,name,sector\nACME,Acme Inc.,Shops\nBLU-B,Bluebird,Shops\n", market="us")


@pytest.mark.parametrize(
    "content",
    [
        SBI.replace("\n", "\r\n").encode("cp932"),
        "種別,銘柄コード・ティッカー,銘柄\n国内株式,1001,青空\n国内株式,130A,髙橋\n".encode(
            "cp932"
        ),
        "#,Symbol,Quantity\n1,1001,5120\n2,130A,100\n,,\nAccount Total,,5220\n",
        "銘柄名\t数量\n青空水産 (1001)\t100\n髙橋ロボ (130A)\t200\n".encode("utf-16"),
        "# mine\n1001\n\n130A\n",
        "1001,130A",
        "1001 130A",
        as_workbook({"コード": ["1001", "130A"], "数量": [5120, 100]}),
    ],
    ids=["sbi", "columns", "numbered", "names first", "list", "commas", "spaces", "xlsx"],
)
def test_each_layout_names_the_same_stocks_and_no_figure(files, content):
    found = broker_files.read_holdings(UserFile(files.save("mine.csv", content), "jp"))
    assert [*dict.fromkeys(holding.code or holding.name for holding in found)] == ["1001", "130A"]


US_EXPORTS = {
    "a class without its dash": "Symbol,Quantity,Type\nACME,1,Cash\nBLUB,2,Cash\n",
    "cash": "Symbol,Description,Quantity\nCASH,US Dollar,90\nCash\nACME,Acme,1\nBLU.B,Blue,2\n",
    "sold": "Symbol,Shares\nACME,1\nBLU/B,2\nC,0.000\n",
    "trades": "Symbol,Shares\nACME,1\nBLU-B,2\n\nSettlement Date,Symbol,Shares\n1/5/26,C,-3\n",
    "a legend below": "Symbol,Shares\nACME,1\nBLU-B,2\nLegend\nC,Closing trade\n",
    "a headed legend": "Symbol\nACME\nBLU-B\n\nCode,Meaning\nC,Closing trade\n",
    "other exchanges": "###Mine,NYSE:ACME,LSE:C,###Other,NASDAQ:BLU.B,HKEX:1001,TVC:CASH",
    "their column": "Ticker,Exchange\nACME,NYSE\nC,London\nBLU-B,Nasdaq\n",
    "a ticker that is a name": "Ticker\nACME\nBLU-B\nBLUEBIRD\nAOZORA\n",
    "sections": """Trades,Header,Asset Category,Symbol,Quantity
Trades,Data,Stocks,C,-3
Open Positions,Header,Asset Category,Currency,Symbol,Quantity,Code
Open Positions,Data,Stocks,USD,ACME,1,C
Open Positions,Data,Stocks,USD,BLU B,2,
Open Positions,Data,Stocks,HKD,1001,2,
Open Positions,Data,Warrants,USD,C,2,
Open Positions,Total,Stocks,USD,,5,
Cash Report,Data,Ending Cash,USD,C,1
Codes,Header,Code,Description
Codes,Data,C,Closing trade
""",
}


@pytest.mark.parametrize("layout", US_EXPORTS)
def test_only_positions_in_the_markets_stocks_are_watched(files, listed, layout):
    files.load("code,name,sector\nC,Cedar,Shops\nCASH,Coinford,Banks\n", market="us")
    files.load("code,name,name_en,sector\n1002,青空,Aozora Group,水産\n")
    change = watch.add_from_files(files.workspace, None, [files.save("a.csv", US_EXPORTS[layout])])
    assert [stock.company.code for stock in change.changed] == ["ACME", "BLU-B"]


def test_a_company_whose_ticker_is_cash_is_a_stock(files):
    file = UserFile(files.save("a.csv", "Symbol,Name,Shares\nCASH,Coinford,5\n"), "us")
    assert broker_files.read_holdings(file) == [broker_files.Holding("CASH", "Coinford")]


def test_a_history_of_trades_is_refused(files):
    file = UserFile(files.save("a.csv", "約定日,銘柄コード,数量\n2025/11/04,1001,100\n"), "jp")
    with pytest.raises(InputError, match="no table of positions"):
        broker_files.read_holdings(file)


def test_utf_8_that_could_pass_for_shift_jis_is_utf_8(files):
    file = UserFile(files.save("mine.txt", "黒崎播磨紙業\n"), "jp")
    assert broker_files.read_holdings(file) == [broker_files.Holding("", "黒崎播磨紙業")]


def test_an_empty_or_endless_list_is_refused(files):
    for text, count in (("code\n", "0"), ("\n".join(map(str, range(10_001))), "10,001")):
        with pytest.raises(InputError, match=f"names {count} stocks"):
            broker_files.read_holdings(UserFile(files.save("mine.csv", text), "jp"))


def test_an_import_spans_markets_and_skips_a_folders_other_files(files, listed, meigara):
    files.save("mine/list.txt", "青空水産\nblu.b\n全世界株式ファンド\n", "cp932")
    files.save("mine/LICENSE", "130A\n")
    assert meigara("watch", "import", files.folder / "mine").out.splitlines() == [
        "Added: jp 1001 青空水産",
        "Added: us BLU-B Bluebird",
        "Left out (no single listed company): 全世界株式ファンド",
    ]


def test_a_name_in_both_markets_needs_its_market(listed, meigara):
    ran = meigara("watch", "add", "acme")
    assert (ran.code, "Add --market" in ran.err) == (2, True)
    meigara("watch", "add", "acme", "--market", "us")
    assert meigara("watch").out == "us ACME Acme Inc.\n"
    assert meigara("watch", "remove", "acme").out == "Removed: us ACME Acme Inc.\n"


def test_a_repeated_command_says_that_it_changed_nothing(listed, meigara):
    meigara("watch", "add", "1001")
    assert meigara("watch", "add", "1001.T").out == "Already watched: jp 1001 青空水産\n"
    assert meigara("watch", "remove", "130a").out == "Was not watched: jp 130A 髙橋ロボ\n"


def test_without_listings_nothing_is_created(meigara, home):
    ran = meigara("watch", "add", "1001")
    assert (ran.code, "no workspace" in ran.err) == (2, True)
    assert not home.exists()
    meigara("init")
    for command in (("watch", "add"), ("watch", "remove"), ("relations", "show")):
        assert "no listings here yet" in meigara(*command, "1001").err
