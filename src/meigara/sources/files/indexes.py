"""From a sheet to rows of `indexes`: the closes of a stock index or an exchange rate."""

import polars as pl

from meigara.errors import InputError
from meigara.market.tables import INDEXES
from meigara.sources.files.bars import finished
from meigara.sources.files.cells import CellReader
from meigara.sources.files.findings import FilesRead, Options
from meigara.sources.files.headers import columns_at, header_key
from meigara.sources.files.opening import UserFile
from meigara.sources.files.remarks import with_unit_row, without_remarks
from meigara.sources.files.sheets import ROW, Sheet

_NAME_HEADERS = ("index", "indexname", "指数", "指数名")
_SPELLINGS = {
    "TOPIX": ("TOPIX", "東証株価指数"),
    "SP500": ("S&P 500", "^GSPC", "^SPX"),
    "USDJPY": ("USD/JPY", "JPY=X", "USDJPY=X", "ドル円", "米ドル/円"),
}
_STORED_NAMES = {header_key(text): name for name, texts in _SPELLINGS.items() for text in texts}


def read_indexes(file: UserFile, sheet: Sheet, options: Options, findings: FilesRead) -> bool:
    """Take a sheet that has a column of indexes' names, or whose file is named for an index.

    Returns whether it was such a sheet.
    """
    positions = _positions(sheet)
    named = None if options.code else _STORED_NAMES.get(header_key(file.path.stem))
    if "code" in positions or not ("index" in positions or named):
        return False
    if missing := [name for name in ("date", "close") if name not in positions]:
        raise InputError(
            f"{sheet.label} has no column {', '.join(missing)}. "
            f"The header of indexes needs {', '.join(INDEXES.required)}."
        )
    sheet = without_remarks(with_unit_row(sheet), INDEXES, findings)
    reader = CellReader(sheet, options.market, options.date_order)
    rows = _read_columns(reader, positions, named).with_columns(sheet.cells[ROW])
    rows = findings.without(INDEXES, rows, "no_close", pl.col("close").is_null())
    findings.take(INDEXES, finished(rows, options, findings, INDEXES), sheet.label)
    return True


def _positions(sheet: Sheet) -> dict[str, int]:
    positions: dict[str, int] = {}
    columns = columns_at(sheet.headers)
    for at, header in enumerate(sheet.headers):
        if at in columns:
            positions.setdefault(columns[at], at)
        elif header_key(header) in _NAME_HEADERS and _has_names(sheet.cells[str(at)]):
            positions.setdefault("index", at)
    return positions


def _has_names(cells: pl.Series) -> bool:
    """Pandas calls its row numbers `index` too."""
    return not cells.count() or cells.cast(pl.String).str.contains(r"^\D").any()


def _read_columns(reader: CellReader, positions: dict[str, int], named: str | None) -> pl.DataFrame:
    levels = {name: positions[name] for name in ("close", "open") if name in positions}
    numbers = reader.numbers(list(levels.values()))
    columns = {"date": reader.dates([positions["date"]])[positions["date"]]}
    if "index" in positions:
        texts = reader.text(positions["index"])
        stored = {text: _stored_name(text) for text in texts.drop_nulls().unique()}
        columns["index"] = texts.replace(stored)
    for name, cells in columns.items():
        reader.refuse(positions[name], cells.is_null(), "is empty. Fill it in, or delete the row.")
    for name, at in levels.items():
        reader.refuse(at, numbers[at] <= 0, "is not above 0. Correct it, or leave it empty.")
        columns[name] = numbers[at]
    rows = pl.DataFrame(columns)
    return rows if "index" in columns else rows.with_columns(index=pl.lit(named))


def _stored_name(text: str) -> str:
    """`s&p 500` is SP500, and `Nikkei 225` is NIKKEI225."""
    key = header_key(text)
    return _STORED_NAMES.get(key, key.upper())
