"""The catalogue of fields: every column that a source can give, declared once.

The tables' schemas, the headers and checks of an import, the views, the twelve-month and latest
figures, the model's input and the labels all follow from these entries. A new field is one entry
here, and a line in each source that has it. Rows stored before it was added read as null.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import polars as pl

from meigara.settings.report import Language

# `money` is an amount in the market's currency, and `per_share` one for a share, which a split
# changes. People write a `fraction` as a percentage, and a `multiple` as so many times.
Unit = Literal[
    "text", "date", "flag", "money", "per_share", "shares", "days", "fraction", "multiple", "score",
    "number",
]  # fmt: skip
# Each unit's type, and the method of `Numbers` that prints it.
_UNITS: dict[Unit, tuple[pl.DataType, str]] = {
    "text": (pl.String(), ""),
    "date": (pl.Date(), "day"),
    "flag": (pl.Boolean(), ""),
    "money": (pl.Float64(), "money"),
    "per_share": (pl.Float64(), "price"),
    "shares": (pl.Float64(), "count"),
    "days": (pl.Int64(), "count"),
    "fraction": (pl.Float64(), "percent"),
    "multiple": (pl.Float64(), "multiple"),
    "score": (pl.Float64(), "score"),
    "number": (pl.Float64(), "figure"),
}


@dataclass(frozen=True, eq=False)
class Column:
    """A column of one of the tables: its name, its English and Japanese labels, and its unit."""

    name: str
    en: str
    ja: str
    unit: Unit

    @property
    def dtype(self) -> pl.DataType:
        return _UNITS[self.unit][0]

    @property
    def format(self) -> str:
        """The format that prints it, as in `{cap:money}`. Empty for text and flags."""
        return _UNITS[self.unit][1]

    def label(self, language: Language) -> str:
        return self.ja if language == "ja" else self.en


@dataclass(frozen=True, eq=False)
class Field(Column):
    """A column of listings, prices or statements.

    Attributes
    ----------
    kind
        A `flow` adds up over its period, and becomes the feature `<name>_ttm`. A `balance` stands
        at the period's end, and its latest value is a feature of the same name. A `payout` is what
        was declared for the period, and is never added up. A `forecast`, named `forecast_<item>`,
        is for the year to `forecast_year_end`. A `bar` is a figure of one trading day, and a
        `detail` says what the row is about.
    headers
        What else files call it, beside its name and labels. Spaces part them, so write `_` within
        one. Width, case and punctuation do not count.
    sign
        What an import refuses: below 0 if `not_negative`, and 0 too if `positive`.
    for_model
        Whether a statement's figure goes into the model's input.
    """

    kind: Literal["detail", "bar", "flow", "balance", "payout", "forecast"] = "detail"
    headers: str = ""
    _: KW_ONLY
    sign: Literal["any", "not_negative", "positive"] = "any"
    for_model: bool = True


# A table reads best with an entry to a line or two.
# fmt: off
_CODE = Field("code", "Code", "コード", "text",
    headers="ticker symbol ticker_symbol stock_code local_code 銘柄コード 証券コード ティッカー")

LISTING_FIELDS = (
    _CODE,
    Field("name", "Name", "銘柄名", "text",
          headers="company company_name name_(english) 銘柄名称 会社名 企業名 社名 名称"),
    Field("sector", "Sector", "業種", "text",
          headers="gics_sector 33_sector_name sector_33_code_name "
                  "33業種区分 33業種 33業種名 業種名 セクター"),
    Field("listed_on", "Listed on", "上場日", "date", headers="listing_date 上場年月日"),
    Field("delisted_on", "Delisted on", "上場廃止日", "date", headers="delisting_date"),
    Field("valid_from", "Valid from", "適用日", "date"),
    Field("name_en", "English name", "英文名", "text", headers="英語名 英文社名"),
)

PRICE_FIELDS = (
    _CODE,
    Field("date", "Date", "日付", "date",
          headers="timestamp datetime effective_date 日付け 年月日 取引日"),
    Field("open", "Open", "始値", "per_share", "bar"),
    Field("high", "High", "高値", "per_share", "bar"),
    Field("low", "Low", "安値", "per_share", "bar"),
    Field("close", "Close", "終値", "per_share", "bar", "close/last"),
    Field("volume", "Volume", "出来高", "shares", "bar", "vol 売買高", sign="not_negative"),
    Field("traded_value", "Traded value", "売買代金", "money", "bar", "turnover turnover_value",
          sign="not_negative"),
    # 1 on a day known to have no split, and null where the source does not say.
    Field("split_ratio", "Split ratio", "分割比率", "multiple", "bar", sign="positive"),
    # It adjusts earlier prices as a split does but leaves share counts alone, as a rights issue
    # needs. It is on the same scale as `split_ratio`.
    Field("price_factor", "Price factor", "株価調整倍率", "multiple", "bar", sign="positive"),
    Field("adjusted_on", "Adjusted on", "調整基準日", "date"),
    # Cash per share on its ex-date, on that day's share basis. It is 0 on a day known to have
    # none, and null where the source gives no ex-dates.
    Field("dividend", "Dividend", "配当落ち額", "per_share", "bar", "dividends 配当 配当金",
          sign="not_negative"),
)

STATEMENT_FIELDS = (
    _CODE,
    Field("disclosed_on", "Disclosed on", "開示日", "date",
          headers="disclosed_date disclosure_date 発表日 決算発表日"),
    Field("period_start", "Period start", "期首", "date", headers="期首日 期間開始日"),
    Field("period_end", "Period end", "期末", "date", headers="期末日 期間終了日"),
    Field("disclosure_id", "Disclosure ID", "開示番号", "text"),

    Field("sales", "Sales", "売上高", "money", "flow", "revenue revenues net_sales 売上収益 売上"),
    Field("gross_profit", "Gross profit", "売上総利益", "money", "flow", "粗利益"),
    Field("operating_profit", "Operating profit", "営業利益", "money", "flow", "operating_income"),
    # In the US, pretax income from continuing operations.
    Field("ordinary_profit", "Ordinary profit", "経常利益", "money", "flow",
          "ordinary_income pretax_income"),
    Field("net_income", "Net income", "純利益", "money", "flow",
          "net_profit 当期純利益 親会社株主に帰属する当期純利益"),
    Field("operating_cash_flow", "Operating cash flow", "営業CF", "money", "flow",
          "営業キャッシュフロー 営業活動によるキャッシュフロー"),
    Field("investing_cash_flow", "Investing cash flow", "投資CF", "money", "flow",
          "投資キャッシュフロー 投資活動によるキャッシュフロー"),
    Field("depreciation", "Depreciation", "減価償却費", "money", "flow",
          "depreciation_and_amortization depreciation_&_amortization 減価償却費及び償却費"),
    Field("interest_expense", "Interest expense", "支払利息", "money", "flow"),
    Field("capex", "Capital spending", "設備投資", "money", "flow",
          "capital_expenditure capital_expenditures 設備投資額 資本的支出 "
          "有形固定資産の取得による支出", sign="not_negative"),
    Field("buybacks", "Buybacks", "自社株買い", "money", "flow",
          "share_repurchases stock_repurchases repurchase_of_capital_stock 自己株式の取得 "
          "自己株式の取得による支出", sign="not_negative"),

    Field("total_assets", "Total assets", "総資産", "money", "balance", "資産合計",
          sign="not_negative"),
    Field("equity", "Equity", "自己資本", "money", "balance", "純資産"),
    Field("cash", "Cash", "現金同等物", "money", "balance",
          "cash_and_equivalents cash_and_cash_equivalents 現金及び現金同等物 現金等 "
          "現金及び現金同等物の期末残高",
          sign="not_negative"),
    Field("debt", "Debt", "有利子負債", "money", "balance", "total_debt interest_bearing_debt",
          sign="not_negative"),
    Field("shares_outstanding", "Shares outstanding", "発行済株式数", "shares", "balance", "株式数",
          sign="not_negative"),

    # The worth of the shares that outsiders hold, as a US annual report gives it. It alone ties a
    # share count to a price, and so shows a count of something other than what is traded.
    Field("public_float", "Public float", "浮動株時価総額", "money", sign="not_negative",
          for_model=False),
    Field("public_float_on", "Public float on", "浮動株時価総額の基準日", "date", for_model=False),

    Field("dividend_per_share", "Dividend per share", "1株配当", "per_share", "payout",
          "1株当たり配当金 一株配当", sign="not_negative"),
    # Unlike a dividend per share it has no share basis, so it settles which basis an issuer used
    # around a split.
    Field("dividend_total", "Dividend total", "配当金総額", "money", "payout", for_model=False),

    Field("forecast_year_end", "Forecast year end", "予想期末", "date", headers="予想決算期末"),
    Field("forecast_sales", "Forecast sales", "予想売上高", "money", "forecast"),
    Field("forecast_operating_profit", "Forecast operating profit", "予想営業利益", "money",
          "forecast"),
    Field("forecast_ordinary_profit", "Forecast ordinary profit", "予想経常利益", "money",
          "forecast"),
    Field("forecast_net_income", "Forecast net income", "予想純利益", "money", "forecast",
          "予想当期純利益"),
    Field("forecast_dividend_per_share", "Forecast dividend per share", "予想1株配当", "per_share",
          "forecast", "forecast_dividend 予想配当 予想1株当たり配当金",
          sign="not_negative"),
)
# fmt: on

FIELDS = {field.name: field for field in (*LISTING_FIELDS, *PRICE_FIELDS, *STATEMENT_FIELDS)}
