"""A whole market gives the same scores after a pass through Excel on Japanese Windows."""

from datetime import date
from functools import cache

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from tests.support.files import Importer, as_excel_csv, scores
from tests.support.markets import invent

from meigara.workspace import Workspace

DAY = date(2026, 2, 13)
# Writing a workbook is slow, so a longer table goes as Parquet beside the others' workbooks.
LONGEST_WORKBOOK = 20_000


@pytest.fixture(
    scope="module", params=["invented", pytest.param("real", marks=pytest.mark.real_data)]
)
def saved_as(request, tmp_path_factory):
    """The scores and the import's notes, once the market is saved in some form."""
    if request.param == "invented":
        market = invent(stocks=20, days=130)
        tables = {table.name: rows for table, rows in market.tables().items()}
    else:
        folder = request.getfixturevalue("real_data") / "jp"
        bars = pl.read_parquet(folder / "prices.parquet")
        tables = {"prices": bars.filter(pl.col("date") >= date(2025, 1, 6))} | {
            name: pl.read_csv(
                folder / f"{name}.csv", try_parse_dates=True, schema_overrides={"code": pl.String}
            )
            for name in ("listings", "statements")
        }

    @cache
    def result(form):
        scratch = tmp_path_factory.mktemp(form)
        files = Importer(Workspace.load(scratch / "home"), scratch)
        for name, rows in tables.items():
            if form in ("general", "formatted"):
                files.save(f"{name}.csv", as_excel_csv(rows, formatted=form == "formatted"))
            elif form == "xlsx" and rows.height <= LONGEST_WORKBOOK:
                rows.write_excel(scratch / f"{name}.xlsx")
            else:
                rows.write_parquet(scratch / f"{name}.parquet")
        notes = files.load_paths().notes
        return scores(files.workspace, DAY), notes

    return result


@pytest.mark.parametrize("form", ["formatted", "xlsx"])
def test_with_every_digit_kept_the_scores_are_the_same(saved_as, form):
    (clean, clean_notes), (resaved, notes) = saved_as("clean"), saved_as(form)
    assert clean["hard_pass"].sum() >= 10
    assert_frame_equal(resaved, clean, rel_tol=1e-8, abs_tol=1e-8)
    assert notes == clean_notes


def test_digits_that_excel_dropped_are_told_and_move_scores_by_a_hair(saved_as):
    (clean, _), (resaved, notes) = saved_as("clean"), saved_as("general")
    assert any("Excel rounded large figures" in note and "statements.csv" in note for note in notes)
    assert resaved["hard_pass"].equals(clean["hard_pass"])
    assert (resaved["quant_score"] - clean["quant_score"]).abs().max() < 0.01
