"""Brokers' layouts, with invented holdings."""

import pytest

SBI = """"ポートフォリオ一覧",
"総件数：4件",
"選択範囲：1-4件",
"株式（現物/特定預り）",
"銘柄（コード）","買付日","数量","参考単価","取得単価","現在値","損益","評価額",
"9991 見本","2025/03/12",100,450,500,600,+10000,60000,
"1399 見本ＥＴＦ","----/--/--",10,900,900,1000,+1000,10000,
"株式(現物/特定預り)合計",
"評価額","含み損益",
70000,+11000,
"株式（信用）",
"銘柄（コード）","売/買建","市場","期限","買付日","数量","建単価","現在値","損益","建代金",
"9992 例示","売建","東証","6ヶ月","2026/01/05",100,250,220,+3000,25000,
"投資信託（金額/NISA預り（つみたて投資枠））",
"ファンド名","買付日","数量","取得単価","現在値","損益","評価額",
"架空　全世界","----/--/--",20000,15000,20000,+10000,40000,
"""
RAKUTEN = """"■資産合計欄"
"","時価評価額[円]"
"預り金合計","7,000"
"預り金","7,000"
"■ 保有商品詳細 (すべて）"
"種別","銘柄コード・ティッカー","銘柄","口座","保有数量","［単位］","平均取得価額","［単位］","現在値","時価評価額[円]","時価評価額[外貨]","評価損益[円]"
"国内株式","9992","例示","NISA成長投資枠","1,000","株","150.00","円","220.0","220,000","-","+70,000"
"米国株式","ZQA","ゼット","特定","10","株","40.00","USD","60.00","90,000","600.00 USD","+35,000"
"米国株式","ZQETF","指数","特定","2","株","90.00","USD","100.00","30,000","200.00 USD","+4,000"
"中国株式","09991","香港","特定","100","株","9.00","HKD","10.00","19,000","1,000.00 HKD","+2,000"
"■参考為替レート"
"米ドル","150.00","円/USD"
"""
SCHWAB = """"Positions for account Individual ...123 as of 09:00 PM ET, 2026/02/13"

"Symbol","Description","Qty (Quantity)","Price","Mkt Val (Market Value)","Cost Basis","Asset Type",
"ZQH/B","ZQH CL B","25","$10.00","$250.00","$200.00","Equity",
"ZQA","ZQA","-5","$60.00","-$300.00","-$350.00","Equity",
"Cash & Cash Investments","--","--","--","$1,250.00","--","Cash and Money Market",
"Positions Total","","--","--","$1,200.00","--","",
"""
FIDELITY = """Account Number,Account Name,Symbol,Description,Quantity,Last Price,Current Value,\
Cost Basis Total,Average Cost Basis,Type
Z12345678,ROTH IRA,SPAXX**,HELD IN MONEY MARKET,,,$10.00,,,Cash,
Z12345678,ROTH IRA,ZQA,ZQA CORP,2,$60.00,$120.00,$80.00,$40.00,Cash,
Z12345678,ROTH IRA,ZQA,ZQA CORP,2,$60.00,$120.00,$100.00,$50.00,Margin,
Z12345678,ROTH IRA, -ZQA260320C70,ZQA CALL,-1,$2.00,-$200.00,$300.00,$3.00,Margin,
Z12345678,ROTH IRA,Pending activity,,,,-$5.00

"Date downloaded Feb-13-2026 7:04 p.m ET"
"""
VANGUARD = """Account Number,Investment Name,Symbol,Shares,Share Price,Total Value,
11112222,ZQA CORP,ZQA,10,60,600,
11112222,EXAMPLE TRUST,null,75,2,150,

Account Number,Trade Date,Settlement Date,Transaction Type,Investment Name,Symbol,Shares,
11112222,12/29/2025,12/30/2025,Sell,ZQH CORP,ZQH B,-10,
"""
IBKR = """Account Information,Header,Field Name,Field Value
Account Information,Data,Account,U7654321
Cash Report,Header,Currency Summary,Currency,Total
Cash Report,Data,Ending Cash,Base Currency Summary,-100
Open Positions,Header,DataDiscriminator,Asset Category,Currency,Symbol,Quantity,Cost Price,\
Cost Basis,Close Price,Value,Code
Open Positions,Data,Summary,Stocks,USD,ZQA,10,45,450,60,600,
Open Positions,Data,Lot,Stocks,USD,ZQA,10,45,450,60,600,
Open Positions,Total,,Stocks,USD,,,,450,,600,
Open Positions,Data,Summary,Stocks,JPY,9992.T,100,200,20000,220,22000,
Open Positions,Data,Summary,Stocks,CAD,ZQH B,5,7,35,8,40,
"""
# Quantity, value, gain, and whether it is analysed.
READ = {
    SBI: {
        ("特定", "9991"): (100, 60000, 10000, True),
        ("特定", "1399"): (10, 10000, 1000, False),
        ("信用", "9992"): (-100, -22000, 3000, True),
        ("信用", ""): (None, 25000, None, False),
        ("NISA", "架空 全世界"): (20000, 40000, 10000, False),
    },
    RAKUTEN: {
        ("預り金", "預り金"): (None, 7000, None, False),
        ("NISA", "9992"): (1000, 220000, 70000, True),
        ("特定", "ZQA"): (10, 600, 200, True),
        ("特定", "ZQETF"): (2, 200, 20, False),
        ("特定", "09991"): (100, 19000, 2000, False),
    },
    SCHWAB: {
        ("Individual ...123", "ZQH-B"): (25, 250, 50, True),
        ("Individual ...123", "ZQA"): (-5, -300, 50, True),
        ("Individual ...123", "Cash & Cash Investments"): (None, 1250, None, False),
    },
    FIDELITY: {
        ("ROTH IRA ...5678", "HELD IN MONEY MARKET"): (None, 10, None, False),
        ("ROTH IRA ...5678", "ZQA"): (4, 240, 60, True),
        ("ROTH IRA ...5678", "-ZQA260320C70"): (-1, -200, 100, False),
        ("ROTH IRA ...5678", "Pending activity"): (None, -5, None, False),
    },
    VANGUARD: {
        ("...2222", "ZQA"): (10, 600, None, True),
        ("...2222", "EXAMPLE TRUST"): (75, 150, None, False),
    },
    IBKR: {
        ("...4321", "ZQA"): (10, 600, 150, True),
        ("...4321", "9992"): (100, 22000, 2000, True),
        ("...4321", "ZQH B"): (5, None, None, False),
        ("...4321", "Cash"): (None, -100, None, False),
    },
}


@pytest.mark.parametrize(
    "text", READ, ids=["sbi", "rakuten", "schwab", "fidelity", "vanguard", "ibkr"]
)
def test_an_export_is_read_as_saved(owner, text):
    ran = owner.imports(text, encoding="cp932")
    assert ran.code == 0, ran.err
    assert owner.holds("quantity", "value", "gain", "is_analysed") == READ[text]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("code,quantity,cost\n9991,100,500\n9992,,200\n", "row 3: '9992' has no quantity"),
        ("code,quantity\n9991,100\n9992\n", "row 3: '9992' has no quantity"),
        ("code,quantity,cost,account\n9991,1,000,500\n", "split at its comma"),
        ("code;quantity\n9991;1.000\n", "is ambiguous"),
        ("code,quantity\n9991,many\n", "is not a number"),
        ("code,quantity,cost\n9991,100,50000\n9992,300,60000\n", "`cost` is per share"),
        ("code,quantity\n9991,100\n■NISA\n9992,100\n", "row 4 is a position below"),
        ("code\n9991\n", "no table of positions with quantities"),
        (SBI.replace("総件数：4", "総件数：30"), "4 of the list's 30 rows"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_for_sure_is_refused(owner, text, said):
    ran = owner.imports(text)
    assert ran.code == 2
    assert said in ran.err
    assert owner.sees()["positions"] == []


def test_two_brokers_accounts_of_one_name_are_two_and_a_plain_list_replaces_both(owner):
    owner.imports(SBI)
    owner.imports(RAKUTEN)
    assert {("NISA", "架空 全世界"), ("NISA", "9992")} <= owner.holds().keys()
    owner.imports("code,quantity,account\n9991,5,NISA\n")
    assert [code for account, code in owner.holds() if account == "NISA"] == ["9991"]


def test_a_file_is_of_its_own_day_so_a_later_split_counts(owner):
    text = "Positions for account A ...1 as of 2026/02/10\nSymbol,Qty,Currency\n9991,100,JPY\n"
    owner.imports(text, day=None)
    assert owner.holds("quantity") == {("A ...1", "9991"): (200,)}


def test_other_titles_and_a_total_in_a_later_column_change_nothing(owner):
    owner.imports(
        "Positions for account Individual ...123 as of 2026/02/13\nMy copy\n"
        "Market Value,Symbol,Qty\n$600,ZQA,10\n$600,Account Total,\n"
    )
    assert owner.holds("value") == {("Individual ...123", "ZQA"): (600,)}


def test_nothing_is_counted_twice(owner):
    owner.imports("code,quantity,account\n9991,5,NISA\n")
    owner.imports("code,quantity,account\n9991,7,nisa\n")
    copies = [owner.files.save(f"{n}.csv", "code,quantity\n9992,5\n") for n in "ab"]
    assert "repeats a position" in owner.meigara("portfolio", "import", *copies).err
    assert owner.holds("quantity") == {("NISA", "9991"): (7,)}
