"""Price files saved from yfinance, Yahoo, Stooq and the like, which adjust for splits."""

import re
import unicodedata
from dataclasses import replace
from datetime import timedelta

import polars as pl

from meigara.errors import InputError
from meigara.market.codes import normalise_code
from meigara.sources.files.findings import Options
from meigara.sources.files.opening import UserFile
from meigara.sources.files.sheets import Sheet, shown

# Columns that give away a site's file even where it has a code column.
SITE_COLUMNS = ("adj_close", "split_adjusted_close", "stock_splits")
_CODE_IN_NAME = {
    "jp": re.compile(r"(\d[0-9A-Z]\d[0-9A-Z]\d?)(?![0-9A-Z]|[-_.]\d\d?[-_.]|年)"),
    "us": re.compile(r"([A-Z]{1,5}(?:[-._][ABC](?![0-9A-Z])(?<!_D))?)(?![0-9A-Z])"),
}
_PLAIN_WORDS = {
    "BARS",
    "BOOK",
    "CHART",
    "DAILY",
    "DATA",
    "OHLC",
    "OHLCV",
    "PRICE",
    "STOCK",
    "TABLE",
}
_ENOUGH_TO_TELL_SPACING = 4
_LONG_WEEKEND = timedelta(days=4)


def flatten_yfinance(sheet: Sheet) -> tuple[Sheet, str | None]:
    """Fold the three header rows of `yfinance.download` into one, and return their ticker."""
    top = sheet.cells.head(2).rows()
    if [*sheet.headers[:1], *(row[0] for row in top)] != ["Price", "Ticker", "Date"]:
        return sheet, None
    ticker, *others = dict.fromkeys(top[0][1 : len(sheet.headers)])
    if any(others):
        raise InputError(f"{sheet.label} has several stocks side by side. Save a file for each.")
    return replace(sheet, headers=["Date", *sheet.headers[1:]], cells=sheet.cells[2:]), ticker


def code_of(file: UserFile, ticker: str | None, options: Options) -> str | None:
    """The stock of a file with no code column: by `--code`, the file's header, or its name."""
    market = options.market.id
    if options.code or ticker:
        return options.code or normalise_code(ticker or "", market)
    found = _CODE_IN_NAME[market].match(unicodedata.normalize("NFKC", file.path.name).upper())
    if not found or found[1] in _PLAIN_WORDS:
        return None
    return normalise_code(found[1].replace("_", "-"), market)


def with_basis(
    sheet: Sheet, bars: pl.DataFrame, is_one_stock: bool, options: Options
) -> pl.DataFrame:
    """Mark adjusted bars with `adjusted_on`, the file's last date.

    Unless the user says otherwise, a file is adjusted when it has a site's own columns, or when
    it is of one stock and has no `split_ratio`. A file with `adjusted_on` speaks for itself.
    """
    if "adjustment_factor" in bars.columns and "split_ratio" not in bars.columns:
        bars = bars.with_columns(split_ratio=(1 / pl.col("adjustment_factor")).round_sig_figs(6))
    columns = set(bars.columns)
    is_from_site = bool(columns & {*SITE_COLUMNS}) or "<PER>" in sheet.headers
    is_from_site |= is_one_stock and "split_ratio" not in columns
    if is_from_site:
        _check_daily(sheet, bars)
    if "stock_splits" in columns:
        bars = bars.with_columns(split_ratio=pl.col("stock_splits").replace(0, 1))
    is_adjusted = is_from_site if options.is_adjusted is None else options.is_adjusted
    if not is_adjusted or "adjusted_on" in columns:
        return bars
    if "split_adjusted_close" in columns:
        # Yahoo Japan prints prices as traded, beside the one adjusted close.
        factor = (pl.col("split_adjusted_close") / pl.col("close")).fill_nan(None).fill_null(1)
        bars = bars.with_columns(
            pl.col("open", "high", "low", "close") * factor, pl.col("volume") / factor
        )
    return bars.with_columns(adjusted_on=pl.col("date").max())


def _check_daily(sheet: Sheet, bars: pl.DataFrame) -> None:
    """A weekly or monthly bar is dated by its first day, so its close would be from the future."""
    gaps = bars["date"].unique().sort().diff().drop_nulls()
    if len(gaps) >= _ENOUGH_TO_TELL_SPACING and (gaps > _LONG_WEEKEND).sum() > 0.7 * len(gaps):
        raise InputError(
            f"{sheet.label} has weekly or monthly bars, the first on {shown(bars['date'][0])}. "
            "Download daily ones."
        )
