"""A query's result as a table, CSV or JSON."""

import csv
import io
import json
from datetime import date, time
from decimal import Decimal
from itertools import chain

import polars as pl

from meigara.reporting.escaping import for_spreadsheet, plain

_TABLE_ROWS = 200
_TABLE_CELL_CHARACTERS = 80


def as_table(rows: pl.DataFrame) -> str:
    """For reading. A long result shows its first and last rows, and says how many there are."""
    texts = pl.col(pl.String).map_elements(plain, pl.String)
    # Left to polars, the sales of a large company would be cut to 5.0451e13.
    numbers = pl.col(pl.Float64).map_elements("{:.4f}".format, pl.String)
    with pl.Config(
        tbl_rows=_TABLE_ROWS,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=_TABLE_CELL_CHARACTERS,
        fmt_float="full",
        float_precision=4,
        tbl_hide_dataframe_shape=True,
        tbl_hide_column_data_types=True,
        tbl_formatting="ASCII_MARKDOWN",
    ):
        table = str(rows.with_columns(texts, numbers))
    return f"{table}\n{rows.height:,} row{'s' * (rows.height != 1)}"


def as_csv(rows: pl.DataFrame) -> str:
    """With a header. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    for row in chain([rows.columns], rows.iter_rows()):  # a PIVOT makes headings of stored text
        writer.writerow(for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in row)
    return out.getvalue().removesuffix("\n")


def as_json(rows: pl.DataFrame) -> str:
    """An array of objects with ISO dates, in ASCII so that no console's code page can spoil it."""
    floats = pl.col(pl.Float32, pl.Float64)
    finite = rows.with_columns(pl.when(floats.is_finite()).then(floats))
    return json.dumps(finite.to_dicts(), default=_json_value)


def _json_value(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)
