"""Searching for companies and in their filings."""

import polars as pl
from tests.support.dashboard import draw
from tests.support.filings import CURRENCY, CYBER, QUAKE, edinet_zip
from tests.support.markets import LAST, invent, load_market

from meigara.market.tables import LISTINGS
from meigara.night.night import run_night
from meigara.sources.market_data import upsert
from meigara.storage.access import writing


def test_a_search_gives_every_company_whose_name_holds_the_text(workspace):
    load_market(workspace, "jp", stocks=20, days=130)
    listings = invent("jp", stocks=20, days=130).listings
    banks = listings.unique("code", keep="last", maintain_order=True).head(13)
    names = pl.Series([f"{each}銀行" for each in "東西南北春夏秋冬山川海空森"])
    with writing(workspace, "test") as store:
        upsert(store, "jp", LISTINGS, banks.with_columns(name=names))
    run_night(workspace, "jp", LAST)
    found = draw(workspace.home, "stock", code="銀行")
    assert sorted(found.codes()) == sorted(banks["code"])
    assert "13 companies" in found.text


def test_filings_are_searched_read_and_compared_as_of_a_day(home, meigara, tmp_path):
    older = edinet_zip(filed="2024-06-25", period_end="2024-03-31", risks=f"{CURRENCY}\n{QUAKE}")
    (tmp_path / "S100AAAA.zip").write_bytes(older)
    (tmp_path / "S100BBBB.zip").write_bytes(edinet_zip(risks=f"{CURRENCY}\n{CYBER}\n{QUAKE}"))
    assert meigara("import", "--market", "jp", *tmp_path.glob("*.zip")).code == 0

    found = draw(home, "filings").press("Show", search="サイバー")
    assert [hit["filing_id"] for hit in found.click("JSON").answer.json()] == ["S100BBBB"]
    assert (
        draw(home, "filings", search="サイバー", date="2025-01-06", format="json").answer.json()
        == []
    )
    risks = found.click("1A01").press("Show", section="risks")
    assert QUAKE[-20:] in risks.text
    changes = risks.click("What changed").text
    assert CYBER[-20:] in changes and QUAKE[-20:] not in changes
