"""From a sheet to rows of listings, prices or statements."""

from collections.abc import Sequence

import polars as pl

from meigara.errors import InputError
from meigara.market.codes import is_class_share
from meigara.market.tables import (
    FLOW_ITEMS,
    FORECAST_ITEMS,
    LISTINGS,
    PRICES,
    STATEMENTS,
    SourceTable,
)
from meigara.sources.files import bars, checks, conventions, remarks, site_prices
from meigara.sources.files.cells import CellReader
from meigara.sources.files.findings import FilesRead, Options
from meigara.sources.files.headers import (
    columns_at,
    header_key,
    known_columns,
    table_of,
    unit_of,
)
from meigara.sources.files.opening import NotATableError, UserFile
from meigara.sources.files.sheets import ROW, Sheet, shown

# Columns that are not stored, but tell how to read a table's own.
_HINTS: dict[SourceTable, dict[str, pl.DataType]] = {
    LISTINGS: {"segment": pl.String(), "date": pl.Date()},
    PRICES: dict.fromkeys((*bars.SITE_COLUMNS, "adjustment_factor"), pl.Float64()),
    STATEMENTS: {},
}
# By the segment that JPX's list gives them, in its Japanese or English edition.
_NOT_COMPANIES = {
    "ETF|ETN": "etf",
    "REIT": "reit",
    "PRO Market": "pro_market",
    "外国株|Foreign": "foreign_share",
    "出資証券|Equity Contribution": "contribution",
}
# Nearly every listed company has more in sales or assets than this, in yen or in dollars.
_SMALL_AMOUNT = 1e7


def read_table(file: UserFile, sheet: Sheet, options: Options, findings: FilesRead) -> None:
    """Add a sheet's rows to `findings`, or raise an error that names the first bad cell."""
    for part, ticker in site_prices.by_ticker(sheet):
        _read_rows(file, part, ticker, options, findings)


def _read_rows(
    file: UserFile, sheet: Sheet, ticker: str | None, options: Options, findings: FilesRead
) -> None:
    table, sheet = _table_of(file, sheet), remarks.with_unit_row(sheet)
    kinds = dict(table.schema) | _HINTS[table]
    positions = _positions(sheet, kinds, findings)
    checks.check_columns(sheet, table, positions)
    sheet = remarks.without_remarks(sheet, table, findings)
    if table is PRICES:
        sheet = remarks.only_bars(sheet, positions, findings)
    checks.check_units(sheet, positions)
    reader = CellReader(sheet, options.market, options.date_order)
    checks.check_short_rows(sheet, table, positions)
    rows = _read_columns(reader, positions, kinds)
    rows = conventions.as_stored(rows, sheet.label, findings)
    checks.check_values(reader, table, positions, rows)
    findings.note_rounding(reader)
    if rows.is_empty():
        findings.note("no_rows", [sheet.label])
        return
    is_one_stock = "code" not in positions
    if is_one_stock:
        code = site_prices.code_of(file, ticker, rows["date"], options, findings)
        rows = rows.with_columns(code=pl.lit(code))
    if table is LISTINGS:
        rows = _listings(rows, findings)
    elif table is STATEMENTS:
        _note_statements(sheet, rows, findings)
    others = [code for code in rows["code"].unique() if is_class_share(code, options.market.id)]
    rows = findings.without(table, rows, "class_share", pl.col("code").is_in(others))
    if table is PRICES:
        return bars.take_bars(sheet, rows, is_one_stock, options, findings)
    lacking = ["disclosure_id"] if reader.has_rounded_ids else []
    is_snapshot = {"segment", "date"} <= {*positions}
    findings.take(table, rows, sheet.label, lacking=lacking, is_snapshot=is_snapshot)


def _table_of(file: UserFile, sheet: Sheet) -> SourceTable:
    checks.check_dated(file, sheet.label, sheet.headers)
    columns = known_columns(sheet.headers)
    if len(columns) > 1 and (table := table_of(columns, file.path.name)):
        return table
    header = ",".join((table_of((), file.path.name) or PRICES).required)
    raise NotATableError("no_header", label=sheet.label, header=header)


def _positions(sheet: Sheet, kinds: dict[str, pl.DataType], findings: FilesRead) -> dict[str, int]:
    """Where each column stands. Of two headers for one column, the column's own name wins."""
    found: dict[str, list[int]] = {}
    columns, unused = columns_at(sheet.headers), []
    for position, header in enumerate(sheet.headers):
        if columns.get(position) in kinds:
            found.setdefault(columns[position], []).append(position)
        elif header.strip():
            unused.append(shown(header))
    if "segment" not in found:  # JPX's other columns are no surprise
        findings.note("unused_columns", unused)
    positions = {}
    for column, places in found.items():
        own = [at for at in places if header_key(sheet.headers[at]) == header_key(column)]
        positions[column], *rivals = own or places
        for rival in rivals:
            if not sheet.cells[str(rival)].equals(sheet.cells[str(positions[column])]):
                both = " and ".join(shown(sheet.headers[at]) for at in (positions[column], rival))
                raise InputError(f"{sheet.label}: columns {both} both give {column}. Delete one.")
    return positions


def _read_columns(
    reader: CellReader, positions: dict[str, int], kinds: dict[str, pl.DataType]
) -> pl.DataFrame:
    def of_kind(kind: type[pl.DataType]) -> list[int]:
        return [at for name, at in positions.items() if kinds[name] == kind]

    texts = {positions.get("code"): reader.codes, positions.get("disclosure_id"): reader.ids}
    read = {at: texts.get(at, reader.text)(at) for at in of_kind(pl.String)}
    read |= reader.dates(of_kind(pl.Date))
    for at, numbers in reader.numbers(of_kind(pl.Float64)).items():
        unit = unit_of(reader.sheet.headers[at]) or 1
        read[at] = (numbers * unit).round(2) if unit > 1 else numbers
    columns = {name: read[at] for name, at in positions.items()}
    return pl.DataFrame(columns | {ROW: reader.sheet.cells[ROW]})


def _listings(rows: pl.DataFrame, findings: FilesRead) -> pl.DataFrame:
    if "segment" in rows.columns:
        segment = pl.col("segment").fill_null("")
        for pattern, reason in _NOT_COMPANIES.items():
            rows = findings.without(LISTINGS, rows, reason, segment.str.contains(pattern))
        if "date" in rows.columns:
            rows = rows.with_columns(valid_from="date")
    # Peers are found by sector, so its spellings must not differ in width.
    sector = pl.col("sector").str.normalize("NFKC")
    rows = rows.with_columns(pl.when(sector != "-").then(sector))
    findings.note("no_sector", rows.filter(pl.col("sector").is_null())["code"])
    return rows


def _note_statements(sheet: Sheet, rows: pl.DataFrame, findings: FilesRead) -> None:
    """Tell of figures that are allowed, but will not do what their author meant."""

    def without(day: str, items: Sequence[str]) -> pl.Expr:
        return (pl.col(day).is_null() & pl.any_horizontal(pl.col(items).is_not_null())).any()

    found = STATEMENTS.conform(rows).select(
        small_amounts=pl.max_horizontal("sales", "total_assets", "equity").median() < _SMALL_AMOUNT,
        results_without_period=without("period_end", FLOW_ITEMS),
        forecasts_without_year=without("forecast_year_end", FORECAST_ITEMS),
    )
    for applies in found:
        if applies.item():
            findings.note(applies.name, [sheet.label])
