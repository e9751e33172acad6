import re
from datetime import date

import polars as pl
import pytest

from meigara.market.tables import LISTINGS, PRICES, STATEMENTS
from meigara.screening.core_profit import outlying_quarters
from meigara.sources.market_data import upsert


@pytest.mark.real_data
def test_the_known_answers_of_the_tokyo_sample(market, store, real_data):
    folder = real_data / "jp"
    upsert(store, "jp", PRICES, pl.read_parquet(folder / "prices.parquet"))
    for table, where in ((LISTINGS, folder), (STATEMENTS, real_data / "jp-wide")):
        path = where / f"{table.name}.csv"
        upsert(store, "jp", table, pl.read_csv(path, infer_schema=False).pipe(_typed, table))
    readme = (real_data / "README.md").read_text(encoding="utf-8")
    cases = re.findall(r"^\| (\w+) as of ([\d-]{10})(.*)$", readme, re.MULTILINE)
    assert cases
    for code, day, answers in cases:
        row = market.row(day, code)
        for name, amount in re.findall(r"`(\w+)` ([\d,]+)", answers):
            assert row[name] == int(amount.replace(",", ""))
    assert 460 <= market.scores(date(2026, 2, 13))["hard_pass"].sum() <= 468


@pytest.mark.real_data
def test_few_quarters_of_the_us_sample_are_outlying(real_data):
    quarters = pl.read_csv(real_data / "us" / "statements.csv", try_parse_dates=True)
    assert outlying_quarters(quarters).height == 11


def _typed(rows, table):
    dates = [name for name in rows.columns if table.schema[name] == pl.Date]
    return rows.with_columns(pl.col(dates).str.to_date())
