from datetime import date

import polars as pl
from tests.support.files import BARS, Importer, scores
from tests.support.yahoo_server import CALENDAR

from meigara.learning.outcomes import forward_returns
from meigara.screening.bars import adjusted_bars
from meigara.storage.access import reading
from meigara.storage.as_of import AsOf

DAYS = CALENDAR.days(date(2025, 5, 1), date(2025, 6, 13))


def test_only_a_repeated_close_without_volume_is_no_trade(workspace, tmp_path):
    bars = [(40, 9, 1), (40, 9, 1), (40, 0, 1), (40, "", 1), (20, 0, 2), (21, 0, 1), (21, 9, 1)]
    rows = "".join(
        f"ZQA,{day}{f',{close}' * 4},{volume},{split}\n"
        for day, (close, volume, split) in zip(DAYS, bars, strict=False)
    )
    files = Importer(workspace, tmp_path)
    files.load(f"{BARS.strip()},split_ratio\n{rows}", market="us")
    closes = [40, 40, None, None, None, 21, 21]
    with reading(workspace) as store:
        known = AsOf(store, workspace.market("us"), date.max)
        for start in range(5):  # wherever a reader's window begins
            assert known.prices(DAYS[start])["close"].to_list() == closes[start:]
        assert known.splits()["date"].to_list() == [DAYS[4]]


def test_a_halt_fails_the_filter_and_gives_no_outcome(workspace, tmp_path):
    files, market = Importer(workspace, tmp_path), workspace.market("us")
    files.load("code,name,sector\nZQA,Zqa,Shops\n", market="us")
    rows = "".join(f"{day},40,40,40,40,{1e6 * (day < DAYS[-8])},0\n" for day in DAYS)
    files.load("Date,Open,High,Low,Close,Volume,Stock Splits\n" + rows, "ZQA.csv", "us")
    assert scores(workspace, DAYS[-1], "us")["fail_reason"].item() == "no_recent_trade"
    with reading(workspace) as store:
        bars = adjusted_bars(AsOf(store, market, DAYS[-1]).history(DAYS[0]))
    scored = pl.DataFrame({"code": "ZQA", "date": [DAYS[0], DAYS[-10]]})
    assert forward_returns(scored, bars, market, [5])["return_5"].to_list() == [0, None]
