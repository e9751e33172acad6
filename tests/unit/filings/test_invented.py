import pytest
from tests.support.markets import store_market

from meigara.assistant import filings as tools
from meigara.assistant.tools import OUTSIDE, Scope
from meigara.filings.as_of import FilingsAsOf
from meigara.filings.storing import store_documents
from meigara.sources.synthetic.filings import invented_filings


@pytest.mark.parametrize(("market", "words"), [("jp", "架空"), ("us", "invented")])
def test_invented_companies_file_and_an_agent_reads_them(store, workspace, market, words):
    invented = store_market(store, market, stocks=4, days=30)
    code, last = invented.listings["code"][0], invented.days[-1]
    store_documents(store, market, invented_filings(workspace.market(market), invented, [code]))
    reader = FilingsAsOf(store, market, last)
    assert [each.kind for each in reader.filings([code])] == ["annual", "annual", "buyback"]
    report = reader.latest_annual(code)
    assert [each.kind for each in reader.changes(report, ["risks"]).changes] == ["added"]
    year = invented.statements.filter(code=code, period_end=report.period)["sales"].max()
    assert sum(each.sales for each in reader.segments(code).segments) == pytest.approx(year)

    scope = Scope(workspace, store, (market,), {}, set())
    company, search = tools.TOOLS

    def ask(tool, **arguments):
        return tool.function(scope, tool.arguments(**arguments))

    assert {"business", "segments", "risks", "changes"} <= ask(company, stock=code).keys()
    assert ask(company, stock=code, section="risks", limit=3)["next_offset"] == 3
    hits = ask(search, words=words)["hits"]
    assert len(hits) == 4 and words in hits[0]["passages"][0]["text"][OUTSIDE]
    assert not ask(search, words=words, date="2010-01-01")["hits"]
