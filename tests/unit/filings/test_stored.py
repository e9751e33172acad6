import json
from datetime import date, timedelta
from io import BytesIO
from zipfile import ZipFile

import pytest
from tests.support import filings as made
from tests.support.filings import CURRENCY, CYBER, QUAKE

from meigara.filings import storing, tables
from meigara.filings.as_of import FilingsAsOf
from meigara.filings.company import company_filings
from meigara.filings.news import filing_news
from meigara.filings.page import stock_sections
from meigara.filings.reading.edinet import read_edinet
from meigara.filings.reading.xbrl import read_instance
from meigara.filings.search import search
from meigara.render.html import as_html
from meigara.render.page import Page
from meigara.render.wording import ENGLISH, Wording
from meigara.storage.access import reading, writing

LAST_YEAR = {"filed": "2024-06-25", "period_end": "2024-03-31"}


def put(store, document_id, content=None, entry=None, **document):
    instance = read_instance(content or made.edinet_zip(**document))
    read = read_edinet(instance, entry, document_id=document_id)
    return storing.store_documents(store, "jp", [read])[0]


def on(store, day="2099-01-01"):
    return FilingsAsOf(store, "jp", date.fromisoformat(day))


def news_of(store, day):
    reader = on(store, day)
    return filing_news(reader, ["1A01"], reader.day - timedelta(days=1))


def hits(reader, words, **more):
    return [hit.filing.filing_id for hit in search(reader, words, **more).hits]


def test_an_amendment_and_its_withdrawal_count_from_their_own_days(store):
    put(store, "S100AAAA", business="部品を作ります。", risks=QUAKE)
    storing.store_withdrawals(store, "jp", {"S100BBBB": date(2025, 9, 1)})
    put(store, "S100BBBB", filed="2025-08-01", amends="S100AAAA", risks=CYBER)

    def sources(day):
        reader = on(store, day)
        return [each.filing_id[-1] for each in reader.text(reader.latest_annual("1A01"))]

    assert [sources(day) for day in ("2025-07-31", "2025-08-31", "2025-09-01")] == [
        ["A", "A"],
        ["A", "B"],
        ["A", "A"],
    ]
    assert on(store, "2025-08-31").filing("S100BBBB").withdrawn_on is None
    assert [hits(on(store, day), "地震") for day in ("2025-08-31", "2025-09-01")] == [
        [],
        ["S100AAAA"],
    ]
    assert on(store, "2025-07-31").passages(["S100BBBB"]) == []
    assert on(store).passages(["S100BBBB"])[0].text == CYBER


def test_an_amendment_of_an_old_year_is_not_the_latest_report(store):
    put(store, "S100AAAA", risks=QUAKE)
    put(
        store,
        "S100BBBB",
        filed="2025-08-01",
        period_end="2021-03-31",
        amends="S1000OLD",
        risks=CYBER,
    )
    assert on(store).latest_annual("1A01").first.filing_id == "S100AAAA"


def test_a_passage_keeps_its_name_when_its_filing_comes_again_with_an_id(store):
    first = put(store, None, risks=QUAKE, form="csv")
    again = put(store, "S100AAAA", business="部品を作ります。", risks=QUAKE)
    assert (again.filing_id, again.outcome) == (first.filing_id, "known")
    assert "地震" in on(store).passages([first.filing_id])[0].text
    assert storing.stored_ids(store, "jp") == {"S100AAAA"}


def test_news_names_what_matters_whatever_the_order_of_loading(store):
    def current(document_id, clause):
        entry = made.list_entry(
            document_id, "1A01", "2025-06-25", "180", currentReportReason=clause
        )
        put(store, document_id, entry=entry, kind="current", Reason="報告します。")

    put(store, "S100NEWW", risks=f"{QUAKE}\n{CYBER}", going_concern="該当事項はありません。")
    put(store, "S100OLDD", risks=QUAKE, **LAST_YEAR)
    put(store, "S100HOLD", made.large_holding_zip(filed="2025-06-25"))
    put(store, "S100ELSE", code="1A02", kind="buyback", Acquisitions="取得しました。")
    current("S100VOTE", "第19条第2項第9号の2")
    current("S100BOSS", "第19条第2項第9号の2,第19条第2項第9号")
    news = news_of(store, "2025-06-25")
    assert [(each.filing.filing_id, each.sentence(ENGLISH)) for each in news] == [
        ("S100BOSS", "Filed a current report: a change in its leadership or their pay."),
        ("S100NEWW", "Its stated risks have 1 new passage since the last report."),
        ("S100HOLD", "架空投資顧問株式会社 reported a holding of 7.12%, against 5.01% before."),
        ("S100NEWW", "Filed its annual report for the year to 2025-03-31."),
    ]
    assert all(each.filing.filing_id in each.filing.url for each in news)
    assert news_of(store, "2025-06-26") == []
    later = filing_news(on(store, "2025-06-26"), ["1A02"], since=date(2025, 6, 24))
    assert [each.sentence(Wording("ja", "JPY")) for each in later] == [
        "自己株式の取得状況を報告しました。"
    ]


def test_search_ranks_companies_across_bundles_and_forgets_with_them(store, monkeypatch):
    monkeypatch.setattr(tables, "BUNDLE_BYTES", 300)
    put(store, "S100ONCE", code="1A01", risks=CURRENCY, business="ＡＩと Tariffs を扱います。")
    put(store, "S100MORE", code="1A02", risks=f"{CURRENCY}\n為替予約で為替の影響を抑えます。")
    put(store, "S100PAST", code="1A03", risks=CURRENCY + "為替。" * 9, **LAST_YEAR)
    put(store, "S100NONE", code="1A03", risks=f"{QUAKE}\nHe said so.")
    assert hits(on(store), "為替") == ["S100MORE", "S100ONCE", "S100PAST"]
    assert search(on(store), "為替", limit=1).has_more
    assert hits(on(store, "2025-06-24"), "為替") == ["S100PAST"]
    for words in ("ai", "TARIFF", "tariffs ＡＩ", '"と tariffs"', "扱"):
        assert hits(on(store), words) == ["S100ONCE"], words
    for words in ("為替 地震", ".*", "a[b\\", "<^&~->"):
        assert hits(on(store), words) == [], words
    assert hits(on(store), "為替", section="business") == []
    storing.forget(store, "jp", "1A02")
    assert hits(on(store), "為替") == ["S100ONCE", "S100PAST"]


def test_a_stocks_sections_link_credit_and_keep_text_as_text(store):
    warning = "継続企業の前提に関する重要な不確実性が認められます。"
    put(store, "S100AAAA", business="<p>&lt;b&gt;部品を作ります。</p>", going_concern=warning)
    html = as_html(Page("", ENGLISH, stock_sections(company_filings(on(store), "1A01"), ENGLISH)))
    for part in (
        "&lt;b&gt;部品",
        "WZEK0040.aspx?S100AAAA",
        "Public Data License",
        "material doubt",
    ):
        assert part in html


def test_a_japanese_page_names_a_segment_by_its_label_once_the_xbrl_form_has_come(store):
    member = "HotelsReportableSegmentsMember"
    sales = {f"RevenuesFromExternalCustomers@jpcrp030000-asr_E99999-000{member}": 60}
    report = {"facts": made.accounts(flows={"NetSales~": 100} | sales), "risks": QUAKE}

    def page(words):
        return as_html(Page("", words, stock_sections(company_filings(on(store), "1A01"), words)))

    put(store, "S100AAAA", form="csv", **report)
    assert all(part in page(Wording("ja", "JPY")) for part in ("Hotels", "英語名しか"))
    put(store, "S100AAAA", labels={member: "ホテル事業 [メンバー]"}, **report)
    assert ">ホテル事業<" in page(Wording("ja", "JPY")) and ">Hotels<" in page(ENGLISH)


def test_an_exhibit_that_comes_later_adds_passages_and_moves_none(meigara, tmp_path):
    main, release = tmp_path / "8k.htm", tmp_path / "release.htm"
    main.write_bytes(made.sec_html("8-K", item_2_02="See Exhibit 99.1."))
    release.write_bytes(made.sec_exhibit(99.1, "Net income was $4.2 million."))
    assert "--filed-on" in meigara("import", "--market", "us", main).err
    command = ("import", "--market", "us", "--code", "acme", "--filed-on", "2025-02-20", main)
    query = ("sql", "SELECT filing_id, passage, text FROM passages ORDER BY 2", "--format", "json")
    meigara(*command)
    before = json.loads(meigara(*query).out)
    assert "1 completed" in meigara(*command, release).out
    *kept, added = json.loads(meigara(*query).out)
    assert kept == before and "$4.2" in added["text"]
    assert (
        "filings: 1 removed" in meigara("forget", "--market", "us", "--code", "ACME", "--yes").out
    )
    assert json.loads(meigara(*query).out) == []


def test_an_unpacked_report_takes_its_labels_and_its_day_from_the_files_beside_it(
    meigara, tmp_path
):
    sales = {"NetSales~": 9, "RevenuesFromExternalCustomers@HotelsMember": 6}
    content = made.edinet_zip(facts=made.accounts(flows=sales), labels={"HotelsMember": "宿泊"})
    ZipFile(BytesIO(content)).extractall(folder := tmp_path / "S100AAAA")
    listed = {"results": [made.list_entry("S100AAAA", filed="2025-06-26")]}
    (folder / "documents.json").write_text(json.dumps(listed), "utf-16")
    meigara("import", "--market", "jp", folder)
    (filing,) = json.loads(meigara("filings", "1A01", "--format", "json").out)["filings"]
    assert (filing["date"], filing["segments"][0]["name_ja"]) == ("2025-06-26", "宿泊")


def test_a_later_withdrawal_leaves_an_earlier_days_news_alone(store):
    put(store, "S100OLDD", risks=QUAKE, **LAST_YEAR)
    put(store, "S100NEWW", risks=CYBER)
    storing.store_withdrawals(store, "jp", {"S100NEWW": date(2025, 7, 1)})
    kinds = [each.kind for each in news_of(store, "2025-06-25")]
    assert kinds == ["new_risks", "annual_report"]


def test_tables_beside_filings_are_read_and_an_undo_takes_the_latest_alone(meigara, tmp_path):
    folder = tmp_path / "downloads"
    folder.mkdir()
    (folder / "listings.csv").write_text("code,name,sector\n1A01,Kakuu,Retail\n", "utf-8")
    (folder / "notes.txt").write_text("Downloaded in June.", "utf-8")
    (folder / "S100AAAA.zip").write_bytes(made.edinet_zip(risks=QUAKE))
    said = meigara("import", "--market", "jp", folder).out
    assert "listings: 1 added" in said and "filings: 1 added" in said
    (later := tmp_path / "S100HOLD.zip").write_bytes(made.large_holding_zip())
    meigara("import", "--market", "jp", later)
    assert "7.12%" in meigara("filings", "Kakuu").out
    assert "- filings: 1 removed" in meigara("import", "--undo", "--yes").out
    left = meigara("sql", "--format", "json", "SELECT DISTINCT filing_id FROM filings").out
    assert json.loads(left) == [{"filing_id": "S100AAAA"}]
    assert "undone already" in meigara("import", "--undo", "--yes").err


@pytest.mark.parametrize("command", ["import --undo --yes", "forget --market jp --yes"])
def test_a_filing_that_goes_takes_its_figures_and_notes(meigara, workspace, tmp_path, command):
    (listings := tmp_path / "listings.csv").write_text("code,name,sector\n1A01,Kakuu,Retail\n")
    facts = made.accounts(flows={"NetSales~": 101, "GrossProfit": 40})
    (report := tmp_path / "S100AAAA.zip").write_bytes(made.edinet_zip(risks=QUAKE, facts=facts))
    meigara("import", "--market", "jp", listings, report)
    with writing(workspace, "test") as store:
        store.database.execute(
            """INSERT INTO filing_notes VALUES
               ('jp', '1A01', 'S100AAAA', '[1]', 'm', 'v1', '[]', 0, 0, '2026-01-01T00:00:00Z')"""
        )

    def counts():
        views = ("listings", "statements", "filings", "passages", "filing_notes")
        query = "SELECT " + ", ".join(f"(SELECT count(*) FROM {x}) AS {x}" for x in views)
        return json.loads(meigara("sql", "--format", "json", query).out)[0]

    assert all(counts().values())
    assert meigara(*command.split()).code == 0
    assert not any(counts().values())


@pytest.mark.real_data
def test_kyoritsus_risks_stand_and_hitachi_adds_one_on_ai(real_data, meigara, workspace):
    names = ("S100TTWT", "S100W29G", "S100TP5S", "S100W56G", "S100X0LM")
    meigara("import", "--market", "jp", *(real_data / f"filings/edinet/{x}.zip" for x in names))
    with reading(workspace) as store:
        reader = on(store)
        assert reader.changes(reader.latest_annual("9616"), ["risks"]).changes == []
        new = reader.filing("S100W56G").new_risks
        added = [each.text for each in reader.passages(["S100W56G"]) if each.passage in new]
        assert any("AIの利活用" in text for text in added)
        assert reader.filing("S100X0LM").new_risks == ()
