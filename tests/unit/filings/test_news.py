from datetime import date

from tests.support.filings import QUAKE, edinet_zip, large_holding_zip
from tests.support.markets import load_market

from meigara.filings.reading.edinet import read_edinet
from meigara.filings.reading.xbrl import read_instance
from meigara.night.night import run_night
from meigara.portfolio import watchlist
from meigara.rotation.tables import EVENTS
from meigara.sources.filings.saving import save_documents
from meigara.storage.access import writing

DAYS = [date(2025, 6, day) for day in (25, 26, 27)]
VIEWER = "https://disclosure2.edinet-fsa.go.jp/WZEK0040.aspx?"


def test_each_filing_is_told_once_with_its_link_even_if_it_comes_late(workspace):
    market = load_market(workspace, stocks=8, days=70, last=DAYS[-1])
    code, other = market.listings["code"][:2]

    def night(day, **documents):
        with writing(workspace, "test") as store:
            watchlist.add(store, "jp", [code])
            read = [read_edinet(read_instance(x), document_id=k) for k, x in documents.items()]
            save_documents(store, "jp", read)
        report = run_night(workspace, "jp", day).report
        with writing(workspace, "test") as store:
            events = store.daily.read(EVENTS, "jp", day)["code", "kind"].rows()
        return report, {each for each in events if each[1] not in ("results", "price_move")}

    voting = "第19条第2項第9号の2の規定に基づき提出します。"
    report, events = night(
        DAYS[0],
        S100AAAA=edinet_zip(code, risks=QUAKE),
        S100BBBB=edinet_zip(other, kind="current", ReasonForFiling=voting),
        S100CCCC=edinet_zip(other, "2025-05-28", kind="buyback", Status="5月"),
        S100DDDD=edinet_zip(other, kind="buyback", Status="6月"),
        S100EEEE=large_holding_zip(other, "2025-06-26"),
    )
    assert events == {(code, "annual_report")}
    assert f"\n{VIEWER}S100AAAA\n" in report.digest and "annual report" in report.digest
    assert f'href="{VIEWER}S100AAAA"' in report.html_path.read_text("utf-8")
    assert "S100AAAA" not in report.shared_digest

    report, events = night(DAYS[1], S100FFFF=large_holding_zip(code, "2025-06-25"))
    assert events == {(code, "large_holding"), (other, "large_holding")}
    assert "7.12%" in report.digest and "Filed on" in report.digest

    report, events = night(DAYS[2])
    assert not events and VIEWER not in report.digest
