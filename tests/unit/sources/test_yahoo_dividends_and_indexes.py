from datetime import date, datetime

from pytest import approx, mark
from tests.support.live import kinds

from meigara.storage.access import writing
from meigara.workspace import Workspace

EX_DATE = date(2025, 6, 10)


def dividends(live):
    return dict(live.stored("us", "prices").select("date", "dividend").iter_rows())


def closes(live, index):
    return dict(live.stored("us", "indexes").filter(index=index)[["date", "close"]].iter_rows())


def test_a_dividend_is_on_its_own_days_share_basis_and_other_days_have_none(live):
    live.add_us("ZZA")
    live.yahoo.trade("ZZA", "2025-07-15", "2025-09-30", 100.0, split=4)
    live.yahoo.dividends["ZZA"] = {EX_DATE: 2.0, date(2025, 7, 22): 0.6}
    live.sync("us", "2025-07-28")
    paid = {day: amount for day, amount in dividends(live).items() if amount != 0}
    assert paid == approx({EX_DATE: 2.0, date(2025, 7, 22): 0.6})


def test_a_workspace_from_before_dividends_fetches_their_history_once(live):
    live.add_us("ZZA")
    live.sync("us", "2025-07-28")
    with writing(Workspace.load(live.home), "test") as store:
        store.database.execute(
            "UPDATE sync_marks SET value = json_remove(value, '$.has_dividends') "
            "WHERE kind = 'yahoo.symbol'"
        )
    live.yahoo.dividends["ZZA"] = {EX_DATE: 2.0}
    live.sync("us")
    assert dividends(live)[EX_DATE] == 2
    live.sync("us", "2025-07-29")
    assert live.yahoo.asked("chart")[-1].query["range"] == "1mo"


def test_the_index_and_the_yen_have_only_finished_days_and_a_failure_is_a_note(live):
    live.add_us("ZZA")
    live.set_time("2025-07-29T17:00-04:00")  # it is still the 29th in London
    live.sync("us")
    assert max(closes(live, "SP500").items()) == (date(2025, 7, 29), 6029)
    assert max(closes(live, "USDJPY").items()) == (date(2025, 7, 28), 178)
    asked = len(live.yahoo.requests)
    live.sync("us")
    assert len(live.yahoo.requests) == asked
    del live.yahoo.levels["^GSPC"]
    assert kinds(live.sync("us", "2025-07-30")) == ["index_missing"]
    assert max(closes(live, "USDJPY").items()) == (date(2025, 7, 30), 180)


@mark.parametrize(("quoted_at", "close"), [("16:00:01", 412.5), ("15:59:00", None)])
def test_a_close_that_is_still_null_is_taken_from_a_quote_after_the_bell(live, quoted_at, close):
    live.add_us("ZZA")
    live.yahoo.trade("ZZA", "2025-07-28", "2025-07-28", None)
    at = int(datetime.fromisoformat(f"2025-07-28T{quoted_at}-04:00").timestamp())
    live.yahoo.quotes["ZZA"] = {"regularMarketPrice": 412.5, "regularMarketTime": at}
    live.sync("us", "2025-07-28")
    assert live.closes("us", "ZZA").get("2025-07-28") == close

    live.yahoo.trade("ZZA", "2025-07-28", "2025-07-28", 412.0)
    live.sync("us", "2025-07-29")
    bar = live.stored("us", "prices").filter(date=date(2025, 7, 28))
    assert bar.select("open", "close").rows() == [(412, 412)]
