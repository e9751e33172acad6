"""A query's result as a table, CSV or JSON.

A result comes in parts and its text goes out in parts, so that neither is ever whole in memory.
"""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from datetime import date, time
from decimal import Decimal
from itertools import chain

import polars as pl

from meigara.render.escaping import for_spreadsheet, plain

_TABLE_ROWS = 200
_TABLE_CELL_CHARACTERS = 80


def table_text(parts: Iterable[pl.DataFrame]) -> Iterator[str]:
    """For reading. A long result shows its first and last rows, and says how many there are."""
    rows, height, half = pl.DataFrame(), 0, _TABLE_ROWS // 2
    for part in parts:
        rows, height = pl.concat([rows, part]) if height else part, height + part.height
        if rows.height > _TABLE_ROWS:  # one row too many stays, for polars to show as the gap
            rows = pl.concat([rows.head(half + 1), rows.tail(half)])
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
    yield f"{table}\n{height:,} row{'s' * (height != 1)}\n"


def csv_text(parts: Iterable[pl.DataFrame]) -> Iterator[str]:
    """With a header. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    for index, part in enumerate(parts):
        out = io.StringIO()
        header = [] if index else [part.columns]  # a PIVOT makes headings of stored text
        csv.writer(out, lineterminator="\n").writerows(
            (for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in row)
            for row in chain(header, part.iter_rows())
        )
        yield out.getvalue()


def json_text(parts: Iterable[pl.DataFrame]) -> Iterator[str]:
    """One array of the objects of `as_json`."""
    yield "["
    for index, part in enumerate(part for part in parts if part.height):
        yield ", " * (index > 0) + as_json(part)[1:-1]
    yield "]\n"


def as_json(rows: pl.DataFrame) -> str:
    """An array of objects with ISO dates, in ASCII so that no console's code page can spoil it."""
    floats = pl.col(pl.Float32, pl.Float64)
    finite = rows.with_columns(pl.when(floats.is_finite()).then(floats))
    return json.dumps(finite.to_dicts(), default=_json_value)


def _json_value(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)
