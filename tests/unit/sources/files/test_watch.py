import io

import polars as pl
import pytest

from meigara.errors import InputError
from meigara.portfolio import broker_files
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
    assert [*dict.fromkeys(holding.code for holding in found)] == ["1001", "130A"]


def test_utf_8_that_could_pass_for_shift_jis_is_utf_8(files):
    file = UserFile(files.save("mine.txt", "黒崎播磨紙業\n"), "jp")
    assert broker_files.read_holdings(file) == [broker_files.Holding("黒崎播磨紙業")]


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
