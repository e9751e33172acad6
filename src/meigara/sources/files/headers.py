"""What the columns of the three tables are called, in English and Japanese."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from meigara.market.tables import LISTINGS, PRICES, SOURCE_TABLES, STATEMENTS, SourceTable

# Every column also answers to its own name. The last five are stored nowhere: they tell how to
# read the others.
_OTHER_NAMES = {
    "code": "ticker symbol ticker_symbol stock_code local_code コード 銘柄コード 証券コード "
    "ティッカー",
    "name": "company company_name name_(english) 銘柄名 銘柄名称 会社名 企業名 社名 名称",
    "name_en": "english_name 英文名 英語名 英文社名",
    "sector": "gics_sector 33_sector_name sector_33_code_name "
    "33業種区分 33業種 33業種名 業種 業種名 セクター",
    "listed_on": "listing_date 上場日 上場年月日",
    "delisted_on": "delisting_date 上場廃止日",
    "valid_from": "適用日",
    "date": "timestamp datetime effective_date 日付 日付け 年月日 取引日",
    "open": "始値",
    "high": "高値",
    "low": "安値",
    "close": "close/last 終値",
    "volume": "vol 出来高 売買高",
    "traded_value": "turnover turnover_value 売買代金",
    "split_ratio": "分割比率",
    "disclosed_on": "disclosed_date disclosure_date 開示日 発表日 決算発表日",
    "period_start": "期首 期首日 期間開始日",
    "period_end": "期末 期末日 期間終了日",
    "disclosure_id": "開示番号",
    "sales": "revenue revenues net_sales 売上高 売上収益 売上",
    "operating_profit": "operating_income 営業利益",
    "net_income": "net_profit 純利益 当期純利益 親会社株主に帰属する当期純利益",
    "operating_cash_flow": "営業キャッシュフロー 営業CF 営業活動によるキャッシュフロー",
    "total_assets": "総資産 資産合計",
    "equity": "自己資本 純資産",
    "shares_outstanding": "発行済株式数 株式数",
    "dividend_per_share": "1株配当 1株当たり配当金 一株配当",
    "dividend_total": "配当金総額",
    "forecast_year_end": "予想期末 予想決算期末",
    "forecast_sales": "予想売上高",
    "forecast_operating_profit": "予想営業利益",
    "forecast_net_income": "予想純利益 予想当期純利益",
    "segment": "市場・商品区分 section/products",
    "adj_close": "adjusted_close",
    "split_adjusted_close": "調整後終値 終値調整値",
    "stock_splits": "",
    "adjustment_factor": "調整係数",
}
_MULTIPLES = {
    **dict.fromkeys(("千", "thousand", "000"), 1e3),
    "万": 1e4,
    **dict.fromkeys(("百万", "million", "mn", "mm"), 1e6),
    "億": 1e8,
    **dict.fromkeys(("十億", "billion", "bn"), 1e9),
    "兆": 1e12,
}
_UNITS = "円|株|ドル|yen|jpy|usd|dollars|shares"
# Columns that only one of the tables has, by which a file of any name is known.
_MARKS = {
    STATEMENTS: {"disclosed_on", "period_start", "period_end"},
    PRICES: {"open", "high", "low", "close"},
    LISTINGS: {"sector"},
}


def header_key(header: str) -> str:
    """A header without its width, case, spaces and punctuation. `売上高(%)` keeps its sign."""
    return re.sub(r"[^\w%]|_", "", unicodedata.normalize("NFKC", header).casefold())


_COLUMNS = {
    header_key(name): column
    for column in (
        *_OTHER_NAMES,
        *(name for table in SOURCE_TABLES.values() for name in table.schema),
    )
    for name in (column, *_OTHER_NAMES.get(column, "").split())
}
_HEADING = re.compile(
    rf"({'|'.join(_COLUMNS)})(?:単位|in)?"
    rf"((?:{_UNITS})?(?:({'|'.join(_MULTIPLES)})s?)?(?:of)?(?:{_UNITS})?)"
)


@dataclass(frozen=True)
class Heading:
    """The column that a header names, and the multiple of its unit, if it gives a unit."""

    column: str
    unit: float | None = None


@lru_cache(4096)
def read_heading(header: str) -> Heading | None:
    """What a header means, as `売上高（百万円）` means sales in millions. None if unknown."""
    found = _HEADING.fullmatch(header_key(re.sub("[$＄¥￥]", "円", header)))
    if not found:
        return None
    name, unit, multiple = found.groups()
    return Heading(_COLUMNS[name], _MULTIPLES.get(multiple, 1.0) if unit else None)


def unit_of(header: str) -> float | None:
    """The multiple in which a column is written, if its header gives a unit."""
    heading = read_heading(header)
    return heading.unit if heading else None


def known_columns(headers: Iterable[str]) -> set[str]:
    """The columns that a row of headers names."""
    return {heading.column for heading in map(read_heading, headers) if heading}


def table_of(columns: Collection[str], file_name: str) -> SourceTable | None:
    """The table that a file holds: the one it has every column of, is named for, or looks like."""
    whole = [table for table in _MARKS if {*table.required} - {"code"} <= {*columns}]
    named = [table for table in _MARKS if file_name.lower().startswith(table.name)]
    alike = [table for table, marks in _MARKS.items() if not marks.isdisjoint(columns)]
    return next(iter([table for table in named if table in whole] + whole + named + alike), None)
