"""What makes a sheet unfit to import. Each check raises an error that names the place and mend."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from meigara.errors import InputError
from meigara.market.fields import FIELDS
from meigara.market.tables import LISTINGS, PRICES, STATEMENTS, SourceTable
from meigara.sources.files.cells import CellReader
from meigara.sources.files.conventions import OUTFLOWS
from meigara.sources.files.headers import known_columns, table_of, unit_of
from meigara.sources.files.opening import NotATableError, UserFile
from meigara.sources.files.sheets import ROW, Sheet, shown

_AMOUNTS = tuple(name for name, field in FIELDS.items() if field.unit == "money")
_COUNTS = tuple(name for name, field in FIELDS.items() if field.unit == "shares")
_MULTIPLE = re.compile(r"(?i)[十百]?[千万億兆](?:円|株|ドル)|\b(?:thousands|millions|billions)\b")
_UNIT_NOTICE = re.compile(r"(?i)\W*(?:単位|unit|in )")

_NEVER_EMPTY = {
    LISTINGS: ("code", "name"),
    PRICES: ("code", "date"),
    STATEMENTS: ("code", "disclosed_on"),
}
_SIGNS = {name: field.sign for name, field in FIELDS.items()}
_SIGNS |= {"stock_splits": "not_negative", "adjustment_factor": "positive"}
_NEVER_NEGATIVE = [name for name, sign in _SIGNS.items() if sign == "not_negative"]
_ALWAYS_POSITIVE = [name for name, sign in _SIGNS.items() if sign == "positive"]


def check_dated(file: UserFile, label: str, headers: Sequence[str]) -> None:
    """Statements say when they were disclosed. No other fault matters in a file that does not."""
    columns = known_columns(headers)
    table = table_of(columns, file.path.name)
    has_figures = not columns.isdisjoint(STATEMENTS.names("flow", "balance", "payout"))
    if table in (None, STATEMENTS) and has_figures and "disclosed_on" not in columns:
        error = NotATableError("undated", label=label)
        raise InputError(str(error)) if table else error


def check_columns(sheet: Sheet, table: SourceTable, positions: Mapping[str, int]) -> None:
    """Every required column is there. A price file of one stock may name it in another way."""
    given = {*positions, "code"} if table is PRICES else {*positions}
    if missing := [name for name in table.required if name not in given]:
        raise InputError(
            f"{sheet.label} has no column {', '.join(missing)}. "
            f"The header of {table.name} needs {', '.join(table.required)}."
        )


def check_units(sheet: Sheet, positions: Mapping[str, int]) -> None:
    """Once a sheet speaks of millions, each column that may be meant must give its own unit."""
    headers = {name: sheet.headers[at] for name, at in positions.items()}
    remarks = [cell for row in sheet.margin for cell in row]
    remarks += filter(_UNIT_NOTICE.match, sheet.headers)
    sayings = [(text, _AMOUNTS + _COUNTS) for text in filter(_MULTIPLE.search, remarks)]
    sayings += [
        (headers[name], _AMOUNTS) for name in _AMOUNTS if (unit_of(headers.get(name, "")) or 1) > 1
    ]
    for saying, meant in sayings[:1]:
        for name, header in headers.items():
            if name in meant and not unit_of(header):
                raise InputError(
                    f"{sheet.label} says {shown(saying)}, but column {shown(header)} gives no "
                    "unit. Put one in each header of amounts or shares, as in 売上高(百万円), "
                    "株式数(株) or sales (millions)."
                )


def check_short_rows(sheet: Sheet, table: SourceTable, positions: Mapping[str, int]) -> None:
    """Excel leaves off a row's last empty cells, and Stooq a volume that it lacks."""
    last = max(at for name, at in positions.items() if name in {*table.required} - {"volume"})
    cut = {row: width for row, width in sheet.short_rows if width <= last}
    for row in sheet.cells[ROW].filter(sheet.cells[ROW].is_in(list(cut))).head(1):
        raise sheet.error(row, cut[row], "the row ends before it. Add the cells that it lacks.")


def check_values(
    reader: CellReader, table: SourceTable, positions: Mapping[str, int], rows: pl.DataFrame
) -> None:
    """Each value is possible in itself, and beside the rest of its row."""
    rules = [
        *(
            (name, pl.col(name).is_null(), "is empty. Fill it in, or delete the row.")
            for name in _NEVER_EMPTY[table]
        ),
        *(
            (name, pl.col(name) < 0, "is negative, unlike others of its stock. Give all one sign.")
            for name in OUTFLOWS
            if name in _NEVER_NEGATIVE
        ),
        *((name, pl.col(name) < 0, "is negative. Correct it.") for name in _NEVER_NEGATIVE),
        *(
            (name, pl.col(name) <= 0, "is not above 0. Write 5 for five-for-one, and 1 for none.")
            for name in _ALWAYS_POSITIVE
        ),
        *_contradictions([row for row, _ in reader.sheet.short_rows]),
    ]
    absent = {name: pl.lit(None, kind) for name, kind in table.schema.items() if name not in rows}
    whole = rows.with_columns(**absent)
    for name, is_bad, problem in rules:
        if name in positions:
            reader.refuse(positions[name], whole.select(is_bad).to_series(), problem)


def _contradictions(short_rows: list[int]) -> list[tuple[str, pl.Expr, str]]:
    start, end = pl.col("period_start"), pl.col("period_end")
    half_a_period = "is empty. Give both ends of the period, or neither for a forecast revision."
    return [
        (
            "close",
            pl.col(ROW).is_in(short_rows) & ~pl.col("close").is_between("low", "high"),
            "is outside the day's range, and its row is short. Put back the cell that it lacks.",
        ),
        (
            "delisted_on",
            pl.col("delisted_on") < pl.col("listed_on"),
            "is before the listing. Correct one of them.",
        ),
        ("period_start", start.is_null() & end.is_not_null(), half_a_period),
        ("period_end", end.is_null() & start.is_not_null(), half_a_period),
        ("period_start", start > end, "is after the period's end. Correct one of them."),
        (
            "period_end",
            end > pl.col("disclosed_on"),
            "is after the disclosure. Give the day on which the results were published.",
        ),
    ]
