"""From a sheet to rows of listings, prices or statements."""

import re
from dataclasses import replace

import polars as pl

from meigara.errors import InputError
from meigara.market.codes import is_class_share
from meigara.market.tables import LISTINGS, PRICES, STATEMENTS, SourceTable
from meigara.sources.files import site_prices
from meigara.sources.files.cells import ROUNDED_BY_EXCEL, CellReader
from meigara.sources.files.findings import Findings, Options
from meigara.sources.files.headers import header_key, known_columns, read_heading, table_of
from meigara.sources.files.opening import NotATableError, UserFile
from meigara.sources.files.sheets import ROW, Sheet, shown

# Columns that are not stored, but tell how to read a table's own.
_HINTS: dict[SourceTable, dict[str, pl.DataType]] = {
    LISTINGS: {"segment": pl.String(), "date": pl.Date()},
    PRICES: dict.fromkeys((*site_prices.SITE_COLUMNS, "adjustment_factor"), pl.Float64()),
    STATEMENTS: {},
}
_NEVER_EMPTY = {
    LISTINGS: ("code", "name"),
    PRICES: ("code", "date"),
    STATEMENTS: ("code", "disclosed_on"),
}
_NEVER_NEGATIVE = ("volume", "traded_value", "stock_splits", "shares_outstanding")
_ALWAYS_POSITIVE = ("split_ratio", "price_factor", "adjustment_factor")
_UNIT_IN_TITLE = re.compile(r"(?i)[千万億]円|in (?:thousands|millions|billions)")
_SUMS = ["合計", "総計", "小計", "計", "Total", "Totals", "Grand Total", "Sum"]


def read_table(file: UserFile, sheet: Sheet, options: Options, findings: Findings) -> None:
    """Add a sheet's rows to `findings`, or raise an error that names the first bad cell."""
    sheet, ticker = site_prices.flatten_yfinance(sheet)
    table = _table_of(file, sheet)
    kinds = dict(table.schema) | _HINTS[table]
    positions = _positions(sheet, kinds, findings)
    code = None
    if table is PRICES and "code" not in positions:
        code = site_prices.code_of(file, ticker, options)
        findings.named_by_option += [sheet.label] if options.code else []
    _check_columns(sheet, table, positions, code)
    sheet = without_remarks(sheet, table, findings)
    _check_short_rows(sheet, table, positions)
    reader = CellReader(sheet, options.market, options.date_order)
    rows = _read_columns(reader, positions, kinds)
    _check_rows(reader, table, positions, rows)
    if rows.is_empty():
        findings.note("No rows stand under the header of {}.", [sheet.label])
        return
    findings.note_rounding(reader)
    if code:
        rows = rows.with_columns(code=pl.lit(code))
    if table is LISTINGS:
        rows = _listings(rows, findings)
    elif table is PRICES:
        rows = findings.without(table, rows, "dated after today", pl.col("date") > options.today)
        rows = site_prices.with_basis(sheet, rows, code is not None, options)
    else:
        rows = _statements(sheet, rows, findings)
    others = [code for code in rows["code"].unique() if is_class_share(code, options.market.id)]
    rows = findings.without(table, rows, "preferred or class shares", pl.col("code").is_in(others))
    findings.take(table, rows, sheet.label, is_snapshot={"segment", "date"} <= {*positions})


def _table_of(file: UserFile, sheet: Sheet) -> SourceTable:
    if table := table_of(known_columns(sheet.headers), file.path.name):
        return table
    raise NotATableError(
        f"{sheet.label} has no header of listings, prices or statements. Put one above the rows, "
        f"such as {','.join(PRICES.required)}."
    )


def _positions(sheet: Sheet, kinds: dict[str, pl.DataType], findings: Findings) -> dict[str, int]:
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


def _check_columns(
    sheet: Sheet, table: SourceTable, positions: dict[str, int], code: str | None
) -> None:
    missing = [name for name in table.required if name not in positions]
    if missing == ["code"] and table is PRICES:
        if not code:
            raise InputError(
                f"{sheet.label} has no code column, and its name starts with no code of this "
                "market. Add the column, or name the stock with --code."
            )
    elif missing := [name for name in missing if name != "code" or not code]:
        raise InputError(
            f"{sheet.label} has no column {', '.join(missing)}. "
            f"The header of {table.name} needs {', '.join(table.required)}."
        )
    unit = _UNIT_IN_TITLE.search(sheet.title)
    headings = filter(None, map(read_heading, sheet.headers))
    if unit and table is not LISTINGS and all(heading.unit == 1 for heading in headings):
        raise InputError(
            f"{sheet.label}: the title says {unit[0]!r}, but not of which columns. Put the unit "
            "in each such header, as in 売上高(百万円) or sales (millions)."
        )


def without_remarks(sheet: Sheet, table: SourceTable, findings: Findings) -> Sheet:
    """Drop footnotes, totals, and headers repeated where files were joined end to end."""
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
    return replace(sheet, cells=cells)


def _check_short_rows(sheet: Sheet, table: SourceTable, positions: dict[str, int]) -> None:
    """Excel leaves off a row's last empty cells, and Stooq a volume that it lacks."""
    last = max(at for name, at in positions.items() if name in {*table.required} - {"volume"})
    cut = {row: width for row, width in sheet.short_rows if width <= last}
    for row in sheet.cells[ROW].filter(sheet.cells[ROW].is_in(list(cut))).head(1):
        raise sheet.error(row, cut[row], "the row ends before it. Add the cells that it lacks.")


def _read_columns(
    reader: CellReader, positions: dict[str, int], kinds: dict[str, pl.DataType]
) -> pl.DataFrame:
    def of_kind(kind: type[pl.DataType]) -> list[int]:
        return [at for name, at in positions.items() if kinds[name] == kind]

    read = {
        at: reader.codes(at) if at == positions.get("code") else reader.text(at)
        for at in of_kind(pl.String)
    }
    read |= reader.dates(of_kind(pl.Date))
    for at, numbers in reader.numbers(of_kind(pl.Float64)).items():
        heading = read_heading(reader.sheet.headers[at])
        read[at] = (numbers * heading.unit).round(2) if heading and heading.unit != 1 else numbers
    columns = {name: read[at] for name, at in positions.items()}
    return pl.DataFrame(columns | {ROW: reader.sheet.cells[ROW]})


def _check_rows(
    reader: CellReader, table: SourceTable, positions: dict[str, int], rows: pl.DataFrame
) -> None:
    start, end = pl.col("period_start"), pl.col("period_end")
    half_a_period = "is empty. Give both ends of the period, or neither for a forecast revision."
    rules = [
        *(
            (name, pl.col(name).is_null(), "is empty. Fill it in, or delete the row.")
            for name in _NEVER_EMPTY[table]
        ),
        *((name, pl.col(name) < 0, "is negative. Correct it.") for name in _NEVER_NEGATIVE),
        *(
            (name, pl.col(name) <= 0, "is not above 0. Write 5 for five-for-one, and 1 for none.")
            for name in _ALWAYS_POSITIVE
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
    for name, is_bad, problem in rules:
        if name in positions:
            reader.refuse(positions[name], rows.select(is_bad).to_series(), problem)


def _listings(rows: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    if "segment" in rows.columns:
        segment = pl.col("segment").fill_null("")
        for pattern, reason in {
            "ETF|ETN": "ETFs and ETNs",
            "REIT": "REITs and other funds",
            "PRO Market": "TOKYO PRO Market",
            "外国株|Foreign": "foreign shares",
            "出資証券|Equity Contribution": "equity contribution securities",
        }.items():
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


def _statements(sheet: Sheet, rows: pl.DataFrame, findings: Findings) -> pl.DataFrame:
    if (
        "disclosure_id" in rows.columns
        and rows["disclosure_id"].str.contains(ROUNDED_BY_EXCEL).any()
    ):
        findings.note(
            "Excel rounded the disclosure ids of {} beyond use, so one day's disclosures apply in "
            "the order of the file.",
            [sheet.label],
        )
        return rows.drop("disclosure_id")
    return rows
