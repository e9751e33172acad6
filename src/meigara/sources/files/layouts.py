"""From a sheet to rows of listings, prices or statements."""

from collections.abc import Sequence
from dataclasses import replace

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
from meigara.sources.files import bars, checks, site_prices
from meigara.sources.files.cells import CellReader
from meigara.sources.files.findings import FilesRead, Options
from meigara.sources.files.headers import (
    header_key,
    known_columns,
    read_heading,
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
    "ETF|ETN": "ETFs and ETNs",
    "REIT": "REITs and other funds",
    "PRO Market": "TOKYO PRO Market",
    "外国株|Foreign": "foreign shares",
    "出資証券|Equity Contribution": "equity contribution securities",
}
# Nearly every listed company has more in sales or assets than this, in yen or in dollars.
_SMALL_AMOUNT = 1e7
_SUMS = ["合計", "総計", "小計", "計", "Total", "Totals", "Grand Total", "Sum"]


def read_table(file: UserFile, sheet: Sheet, options: Options, findings: FilesRead) -> None:
    """Add a sheet's rows to `findings`, or raise an error that names the first bad cell."""
    for part, ticker in site_prices.by_ticker(sheet):
        _read_rows(file, part, ticker, options, findings)


def _read_rows(
    file: UserFile, sheet: Sheet, ticker: str | None, options: Options, findings: FilesRead
) -> None:
    table = _table_of(file, sheet)
    kinds = dict(table.schema) | _HINTS[table]
    positions = _positions(sheet, kinds, findings)
    checks.check_columns(sheet, table, positions)
    sheet = without_remarks(sheet, table, findings)
    checks.check_units(sheet, positions)
    reader = CellReader(sheet, options.market, options.date_order)
    checks.check_short_rows(sheet, table, positions)
    rows = _read_columns(reader, positions, kinds)
    checks.check_values(reader, table, positions, rows)
    findings.note_rounding(reader)
    if rows.is_empty():
        findings.note("No rows stand under the header of {}.", [sheet.label])
        return
    if table is LISTINGS:
        rows = _listings(rows, findings)
    elif table is STATEMENTS:
        _note_statements(sheet, rows, findings)
    else:
        is_one_stock = "code" not in positions
        if is_one_stock:
            code = site_prices.code_of(file, ticker, rows["date"], options, findings)
            rows = rows.with_columns(code=pl.lit(code))
        rows = bars.with_basis(sheet, bars.finished(rows, options, findings), is_one_stock, options)
    others = [code for code in rows["code"].unique() if is_class_share(code, options.market.id)]
    rows = findings.without(table, rows, "preferred or class shares", pl.col("code").is_in(others))
    lacking = ["disclosure_id"] if reader.has_rounded_ids else []
    is_snapshot = {"segment", "date"} <= {*positions}
    findings.take(table, rows, sheet.label, lacking=lacking, is_snapshot=is_snapshot)


def _table_of(file: UserFile, sheet: Sheet) -> SourceTable:
    columns = known_columns(sheet.headers)
    if len(columns) > 1 and (table := table_of(columns, file.path.name)):
        return table
    raise NotATableError(
        f"{sheet.label} has no header of listings, prices or statements. Put one above the rows, "
        f"such as {','.join((table_of((), file.path.name) or PRICES).required)}."
    )


def _positions(sheet: Sheet, kinds: dict[str, pl.DataType], findings: FilesRead) -> dict[str, int]:
    """Where each column stands. Of two headers for one column, the column's own name wins."""
    found: dict[str, list[int]] = {}
    unused = []
    for position, header in enumerate(sheet.headers):
        heading = read_heading(header)
        if heading and heading.column in kinds:
            found.setdefault(heading.column, []).append(position)
        elif header.strip():
            unused.append(shown(header))
    if "segment" not in found:  # JPX's other columns are no surprise
        findings.note("These columns were not used: {}.", unused)
    positions = {}
    for column, places in found.items():
        own = [at for at in places if header_key(sheet.headers[at]) == header_key(column)]
        positions[column], *rivals = own or places
        for rival in rivals:
            if not sheet.cells[str(rival)].equals(sheet.cells[str(positions[column])]):
                both = " and ".join(shown(sheet.headers[at]) for at in (positions[column], rival))
                raise InputError(f"{sheet.label}: columns {both} both give {column}. Delete one.")
    return positions


def without_remarks(sheet: Sheet, table: SourceTable, findings: FilesRead) -> Sheet:
    """Move footnotes, totals, and the headers of files joined end to end, to the margin."""
    first = pl.coalesce(pl.lit(None, pl.String), pl.col(pl.String))
    is_alone = pl.sum_horizontal(pl.exclude(ROW).is_not_null()) == 1
    is_prose = first.str.contains(r"^[#※*`]|[\p{Han}\p{Hiragana}]{2}|\pL{2}[\s:]")
    texts = [name for name, kind in sheet.cells.schema.items() if kind == pl.String]
    is_header = pl.all_horizontal(
        len(texts) == len(sheet.headers),
        *(pl.col(name).fill_null("") == sheet.headers[int(name)] for name in texts[1:]),
    )
    is_remark = (is_alone & is_prose) | first.is_in(_SUMS) | is_header
    cells = findings.without(table, sheet.cells, "notes, totals or repeated headers", is_remark)
    remarks = sheet.cells.filter(is_remark).select(first.fill_null("")).rows()
    return replace(sheet, cells=cells, margin=[*sheet.margin, *remarks])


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
    findings.note(
        "Without a sector, {} will be compared with the whole market.",
        rows.filter(pl.col("sector").is_null())["code"],
    )
    return rows


def _note_statements(sheet: Sheet, rows: pl.DataFrame, findings: FilesRead) -> None:
    """Tell of figures that are allowed, but will not do what their author meant."""

    def without(day: str, items: Sequence[str]) -> pl.Expr:
        return (pl.col(day).is_null() & pl.any_horizontal(pl.col(items).is_not_null())).any()

    size = pl.max_horizontal("sales", "total_assets", "equity").median()
    for applies, message in (
        (
            size < _SMALL_AMOUNT,
            "The amounts in {} are very small for listed companies. If they are in millions, say "
            "so in each header, as in 売上高(百万円) or sales (millions), and import it again.",
        ),
        (without("period_end", FLOW_ITEMS), "Results without a period, in {}, will not be used."),
        (
            without("forecast_year_end", FORECAST_ITEMS),
            "Forecasts without a forecast_year_end, in {}, will not be used.",
        ),
    ):
        if STATEMENTS.conform(rows).select(applies).item():
            findings.note(message, [sheet.label])
