"""Codes, dates and numbers as people and spreadsheets write them."""

import re
from dataclasses import dataclass, field
from datetime import date, time
from typing import Literal

import polars as pl

from meigara.market.codes import normalise_code
from meigara.market.exchange import MARKETS, Market
from meigara.sources.files.headers import unit_of
from meigara.sources.files.sheets import ROW, Sheet, shown

DateOrder = Literal["ymd", "mdy", "dmy"]

_FIRST_DAY, _LAST_DAY = date(1870, 1, 1), date(2099, 12, 31)
_FAILED_FORMULA = r"#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!)|Err:\d{3}"
_NOTHING = rf"(?i)^(?:[-‐‑–—―−ー/]*|#?n/?a|<na>|nan|nat|null|none|\\n|{_FAILED_FORMULA})$"
_SUFFIX_MULTIPLES = {"K": 1e3, "M": 1e6, "B": 1e9}
_UNPRINTED = r"\x1b\[[\d;]*m|\p{Cf}"
_EXCEL_DAY_ZERO = date(1899, 12, 30)
_YEAR_BEFORE_ERA = {"令和|R": 2018, "平成|H": 1988, "昭和|S": 1925}
_TIME_OR_WEEKDAY = r"(?:[T ,]+\d{1,2}:\d\d.*|\s*\(.{1,3}\))$|^[A-Z][a-z]+day,? "
# Each shape of date that can be read in only one way.
_PLAIN_DATES = {
    r"^\d{4}-\d+-\d+$": "%Y-%m-%d",
    r"^\d{8}$": "%Y%m%d",
    r"^\d+-\pL+-\d{4}$": "%d-%B-%Y",
    r"^\d+-\pL+-\d\d$": "%d-%B-%y",
    r"^\pL+-\d+-\d{4}$": "%B-%d-%Y",
}
_ORDERED_DATES: dict[DateOrder, dict[str, str]] = {
    "ymd": {r"^\d\d-\d\d?-\d\d?$": "%y-%m-%d"},
    "mdy": {r"-\d{4}$": "%m-%d-%Y", r"-\d\d$": "%m-%d-%y"},
    "dmy": {r"-\d{4}$": "%d-%m-%Y", r"-\d\d$": "%d-%m-%y"},
}
_DECIMAL_POINT = r"^[-+]?(?:(?:[1-9]\d{0,2}(?:[, ']\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$"
_DECIMAL_COMMA = r"^[-+]?(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d+)(?:,\d+)?(?:[eE][-+]?\d+)?$"
# Excel shows, and saves, six digits of a number that has twelve or more.
_ROUNDED_BY_EXCEL = r"^-?\d(?:[.,]\d{1,5})?E\+\d\d$"


@dataclass
class CellReader:
    """Reads a sheet's columns, given by position. The first bad cell raises an error naming it."""

    sheet: Sheet
    market: Market
    date_order: DateOrder | None = None
    has_rounded_figures: bool = field(default=False, init=False)
    has_rounded_ids: bool = field(default=False, init=False)

    def text(self, position: int) -> pl.Series:
        """Text on one line, without control characters."""
        return (
            self._strings(position)
            .str.replace_all(_UNPRINTED, "")
            .str.replace_all(r"[\p{Cc}\u00a0\u2028\u2029]+", " ")
            .str.normalize("NFC")
            .str.strip_chars()
            .str.replace(f"^(?:{_FAILED_FORMULA})$", "")
            .replace("", None)
        )

    def ids(self, position: int) -> pl.Series:
        """Ids, which a spreadsheet takes for numbers. Once it has rounded any, all are unknown."""
        ids = self.text(position).str.replace(r"^(\d+)\.0+$", "$1")
        self.has_rounded_ids = ids.str.contains(_ROUNDED_BY_EXCEL).any()
        return ids.clear(len(ids)) if self.has_rounded_ids else ids

    def codes(self, position: int) -> pl.Series:
        """Codes in their stored form."""
        written, market = self._strings(position), self.market.id
        codes = {
            text: normalise_code(re.sub(r"""^[='"]+|"$|(?<=\d),(?=\d{3}$)""", "", text), market)
            for text in written.drop_nulls().unique()
        }
        read = written.replace_strict(codes, default=None, return_dtype=pl.String)
        self.refuse(
            position,
            read.is_null() & written.is_not_null(),
            f"is not a code of market {market}. Write it as {MARKETS[market].codes.examples}, "
            "or name the other market.",
        )
        return read

    def dates(self, positions: list[int]) -> dict[int, pl.Series]:
        """Date columns. They are read together, since one 13/04/2025 settles every 03/04/2025."""
        typed = {at: self._column(at) for at in positions if self._column(at).dtype == pl.Date}
        written = {at: self._strings(at) for at in positions if at not in typed}
        texts = pl.concat([pl.Series(dtype=pl.String), *written.values()]).drop_nulls().unique()
        readings = _date_readings(texts, str(self.market.calendar.exchange.zone))
        order = self.date_order or self._settle_order(readings, written)
        read = typed | {
            at: column.replace_strict(readings["text"], readings[order], default=None).cast(pl.Date)
            for at, column in written.items()
        }
        for at, days in read.items():
            is_given = (
                days.is_not_null() if at in typed else written[at].is_in(readings["text"].implode())
            )
            self.refuse(
                at,
                is_given & ~days.is_between(_FIRST_DAY, _LAST_DAY).fill_null(False),
                "is not a date. Write it as 2025-11-13.",
            )
        return read

    def numbers(self, positions: list[int]) -> dict[int, pl.Series]:
        """Number columns. They are read together, since one 1.234,5 settles every 1,234."""
        has_decimal_comma = self.sheet.separator == ";" and self._settle_decimal_comma(positions)
        return {at: self._numbers(at, has_decimal_comma) for at in positions}

    def refuse(self, position: int, is_bad: pl.Series, problem: str) -> None:
        """Raise for the first bad cell of a column, if there is any."""
        bad = self.sheet.cells.select(ROW, str(position)).filter(is_bad)
        if bad.height:
            row, value = bad.row(0)
            others = f" The same goes for {bad.height - 1:,} more." if bad.height > 1 else ""
            subject = "the cell" if value is None else shown(value)
            raise self.sheet.error(row, position, f"{subject} {problem}{others}")

    def _column(self, position: int) -> pl.Series:
        return self.sheet.cells[str(position)]

    def _strings(self, position: int) -> pl.Series:
        column = self._column(position)
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            self.refuse(position, column.is_not_null(), "is not a plain value. Store text there.")
            return pl.repeat(None, len(column), dtype=pl.String, eager=True)
        return column.cast(pl.String)

    def _settle_order(self, readings: pl.DataFrame, written: dict[int, pl.Series]) -> DateOrder:
        """The order of day, month and year that reads most dates. Two such must agree."""
        unread = {order: readings[order].null_count() for order in _ORDERED_DATES}
        best, *rivals = (order for order in unread if unread[order] == min(unread.values()))
        for rival in rivals:
            doubtful = readings.filter(pl.col(best) != pl.col(rival))
            for at, column in written.items():
                is_doubtful = column.is_in(doubtful["text"].implode())
                if is_doubtful.any():
                    days = doubtful.filter(text=column.filter(is_doubtful)[0]).row(0, named=True)
                    self.refuse(
                        at,
                        is_doubtful,
                        f"is ambiguous: {days[best]} or {days[rival]}. "
                        f"Add --date-order {best} or --date-order {rival}.",
                    )
        return best

    def _settle_decimal_comma(self, positions: list[int]) -> bool:
        """Semicolons come from places that write 1234,5, so 1.234 alone could be either."""
        columns = {at: self._strings(at) for at in positions}
        marked = (texts.filter(texts.str.contains(r"[.,]\d")) for texts in columns.values())
        texts = _signed(pl.concat([pl.Series(dtype=pl.String), *marked]).unique())
        by_comma, by_point = texts.str.contains(_DECIMAL_COMMA), texts.str.contains(_DECIMAL_POINT)
        if by_comma.all() and by_point.all():
            for at, column in columns.items():
                self.refuse(
                    at,
                    column.str.contains(r"[.,]\d"),
                    "is ambiguous in a file with semicolons: its mark may set off thousands or "
                    "decimals. Save the file as .xlsx, or with commas between its cells.",
                )
        return (by_comma & ~by_point).any()

    def _numbers(self, position: int, has_decimal_comma: bool) -> pl.Series:
        column = self._column(position)
        if column.dtype.is_numeric():
            numbers = column.cast(pl.Float64).fill_nan(None)
            self.refuse(position, numbers.is_infinite(), "is not a number. Leave the cell empty.")
            return numbers
        texts = self._strings(position)
        self.has_rounded_figures |= texts.str.contains(_ROUNDED_BY_EXCEL).any()
        numbers = texts.cast(pl.Float64, strict=False)
        # Nearly all cells are plain, and only the rest take the slower way.
        is_odd = texts.is_not_null() & (has_decimal_comma | ~numbers.is_finite().fill_null(False))
        if not is_odd.any():
            return numbers
        odd, places = _signed(texts.filter(is_odd)), is_odd.arg_true()
        multiple = odd.str.extract(r"\d ?([KMB])$").replace_strict(_SUFFIX_MULTIPLES, default=None)
        # Under a header that gives a multiple too, it is unclear whether both are meant.
        if (unit_of(self.sheet.headers[position]) or 1) == 1:
            odd = odd.str.replace(r"(\d) ?[KMB]$", "$1")
        if has_decimal_comma:
            style, digits = _DECIMAL_COMMA, odd.str.replace_all("[. ']", "").str.replace(",", ".")
        else:
            style, digits = _DECIMAL_POINT, odd.str.replace_all("[, ']", "")
        read = digits.cast(pl.Float64, strict=False).fill_nan(None)
        is_sound = odd.str.contains(_NOTHING) | (odd.str.contains(style) & read.is_finite())
        self.refuse(
            position,
            is_odd.clone().scatter(places, ~is_sound.fill_null(False)),
            f"is not a number. Write it as {'1234,5' if has_decimal_comma else '1234.5'}, "
            "or leave the cell empty.",
        )
        return numbers.scatter(places, (read * multiple).round(2).fill_null(read))


def _signed(texts: pl.Series) -> pl.Series:
    """Numbers without their currency, and with the accountants' negatives as a minus sign."""
    return (
        texts.str.normalize("NFKC")
        # Shift-JIS has its yen sign where ASCII has the backslash.
        .str.replace_all(r"""^[='"]+|"$|\s*[¥$円株]\s*|\\(\d)""", "$1")
        .str.replace(r"^\((.+)\)$|^([\d.,]+)-$", "-$1$2")
        .str.replace(r"^[△▲−–‐]\s*", "-")
        .str.replace_all("’", "'")
    )


def _date_readings(texts: pl.Series, zone: str) -> pl.DataFrame:
    """Each text that is meant as a date, with its date under each order of day, month and year."""
    written = pl.col("text").str.normalize("NFKC").str.strip_chars("='\"")
    numbered = written.str.replace("元年", "1年")
    for era, year_before in _YEAR_BEFORE_ERA.items():
        parts = numbered.str.extract_groups(rf"^(?:{era})\s*(\d\d?)(\D.*)").struct
        written = pl.coalesce(
            pl.format("{}{}", parts[0].cast(int) + year_before, parts[1]), written
        )
    dashed = (
        pl.col("written")
        .str.replace_all(rf"{_TIME_OR_WEEKDAY}|\.0+$", "")
        .str.replace_all(r"[-/.,年月日\s−‐ー]+", "-")
        .str.strip_chars("-")
    )
    plain = pl.coalesce(
        _exchange_date(pl.col("written"), zone), _unix_date(zone), _serial(), _by(_PLAIN_DATES)
    )
    return (
        texts.to_frame("text")
        .with_columns(written=written)
        .filter(~pl.col("written").str.contains(_NOTHING))
        .with_columns(dashed=dashed)
        .select("text", **{order: plain.fill_null(_by(by)) for order, by in _ORDERED_DATES.items()})
    )


def _by(formats: dict[str, str]) -> pl.Expr:
    dashed = pl.col("dashed")
    return pl.coalesce(
        pl.when(dashed.str.contains(shape)).then(dashed.str.to_date(form, strict=False))
        for shape, form in formats.items()
    )


def _serial() -> pl.Expr:
    """A day as Excel counts it, which shows once a cell has lost its format."""
    days = pl.col("dashed").str.extract(r"^([2-7]\d{4})$").cast(int)
    return pl.lit(_EXCEL_DAY_ZERO) + pl.duration(days=days)


def _unix_date(zone: str) -> pl.Expr:
    """The date at the exchange of Unix seconds or milliseconds. Midnight in UTC is just a date."""
    seconds = pl.col("dashed").str.extract(r"^([3-9]\d{8}|1\d{9})(?:000)?$").cast(int)
    moment = pl.from_epoch(seconds).dt.replace_time_zone("UTC")
    local = moment.dt.convert_time_zone(zone).dt.date()
    return pl.when(moment.dt.time() == time.min).then(moment.dt.date()).otherwise(local)


def _exchange_date(written: pl.Expr, zone: str) -> pl.Expr:
    """The date at the exchange of a moment with a time zone. Midnight is just a date."""
    moment = written.str.replace("T", " ").str.to_datetime(
        "%Y-%m-%d %H:%M:%S%.f%#z", time_zone="UTC", strict=False
    )
    is_midnight = written.str.contains(r"[T ]00:00:00")
    return pl.when(~is_midnight).then(moment.dt.convert_time_zone(zone).dt.date())
