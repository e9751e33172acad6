"""J-Quants rows, from the API or its CSV files, as rows of the source tables.

Each converter takes a frame under the vendor's column names. An absent column, a null and an empty
text all mean "not given".
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import polars as pl

from meigara.market.tables import ANNOUNCEMENTS, INDEXES, LISTINGS, PRICES, STATEMENTS, SourceTable
from meigara.market.tokyo import TOKYO
from meigara.sources.converted import Converted, sift
from meigara.sources.jquants import dividends

_BAR = {"open": "O", "high": "H", "low": "L", "close": "C", "volume": "Vo"}
_ACTUALS = {
    "sales": "Sales",
    "operating_profit": "OP",
    "ordinary_profit": "OdP",
    "net_income": "NP",
    "operating_cash_flow": "CFO",
    "investing_cash_flow": "CFI",
    "total_assets": "TA",
    "cash": "CashEq",
}
# For this year and then the next: the group's forecast, and the parent company's.
_FORECASTS = {
    "forecast_sales": (("FSales", "FNCSales"), ("NxFSales", "NxFNCSales")),
    "forecast_operating_profit": (("FOP", "FNCOP"), ("NxFOP", "NxFNCOP")),
    "forecast_ordinary_profit": (("FOdP", "FNCOdP"), ("NxFOdP", "NxFNCOdP")),
    "forecast_net_income": (("FNP", "FNCNP"), ("NxFNp", "NxFNCNP")),
    "forecast_dividend_per_share": (("FDivAnn",), ("NxFDivAnn",)),
}
_YEAR_ENDS = ("CurFYEn", "NxtFYEn")
STATEMENT_NUMBERS = (
    *_ACTUALS.values(),
    *("ShEq", "Eq", "ShOutFY", "TrShFY", "DivAnn", "DivTotalAnn"),
    *(name for years in _FORECASTS.values() for names in years for name in names),
    *(name for names in dividends.PARTS for name in names),
)
# Each optional column, and those of the vendor's that can give it.
GIVEN_BY = {
    "name_en": ["CoNameEn"],
    "valid_from": ["Date"],
    "traded_value": ["Va"],
    "split_ratio": ["AdjFactor"],
    "price_factor": ["AdjFactor"],
    "disclosure_id": ["DiscTime", "DiscNo"],
    **{name: [theirs] for name, theirs in _ACTUALS.items()},
    "equity": ["ShEq", "Eq"],
    "shares_outstanding": ["ShOutFY"],
    "dividend_per_share": ["DivAnn"],
    "dividend_total": ["DivTotalAnn"],
    "forecast_year_end": [*_YEAR_ENDS],
    **{name: [group for group, *_ in years] for name, years in _FORECASTS.items()},
}
_STATEMENT_TYPES = r"^(FY|[1-5]Q|OtherPeriod)FinancialStatements_"
_REVISION_TYPES = ("EarnForecastRevision", "DividendForecastRevision")
_DOMESTIC_STOCK = "011"
_RIGHTS_ISSUE = 3
_DELETION = "3"
_OTHER_SEGMENTS = ("0105", "0109")  # TOKYO PRO Market; funds and the like
_CENTRAL_BANKS = ("8301", "8421")  # certificates that the vendor files under the Standard market

SCOPES = pl.Schema(
    {
        "code": pl.String(),
        "period_end": pl.Date(),
        "disclosed_on": pl.Date(),
        "is_consolidated": pl.Boolean(),
    }
)


def as_frame(records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """The `data` of a response, with every value as text."""
    names = dict.fromkeys(name for record in records for name in record)
    texts = {
        name: [None if (value := row.get(name)) is None else str(value) for row in records]
        for name in names
    }
    return pl.DataFrame(texts, schema=dict.fromkeys(names, pl.String))


def table_of(columns: Collection[str]) -> SourceTable | None:
    """The table that a frame with these columns fills, or None if they are not the vendor's."""
    signs = {"CoName": LISTINGS, "C": PRICES, "AdjC": PRICES, "DiscDate": STATEMENTS}
    found = (table for name, table in signs.items() if name in columns and "Code" in columns)
    return next(found, None)


def listings(master: pl.DataFrame) -> Converted:
    """Ordinary shares of Japanese companies, each `valid_from` the date of its snapshot."""
    texts = ("CoName", "CoNameEn", "S33Nm", "Mkt", "ProdCat")
    rows, faults = _read(master, texts=texts, dates=("Date",))
    faults |= {
        "not_a_company": pl.col("ProdCat").str.zfill(3) != _DOMESTIC_STOCK,
        "other_segment": pl.col("Mkt").str.zfill(4).is_in(_OTHER_SEGMENTS)
        | pl.col("code").is_in(_CENTRAL_BANKS),
        "no_name": pl.any_horizontal(pl.col("CoName", "S33Nm").is_null()),
    }
    kept = sift(rows, faults)
    renamed = kept.rows.select(
        "code",
        name="CoName",
        name_en="CoNameEn",
        # The vendor's dot in 情報･通信業 is half-width, and the exchange's is not.
        sector=pl.col("S33Nm").str.normalize("NFKC"),
        valid_from="Date",
    )
    return Converted(LISTINGS.conform(renamed), kept.left_out)


def prices(bars: pl.DataFrame) -> Converted:
    """Bars as traded. Those without a trade stay, since one may carry a split.

    `split_ratio = 1 / AdjFactor`, which goes to `price_factor` instead for a rights issue.
    A file with only the adjusted columns is taken as adjusted on its last date.
    """
    prefix = "Adj" if "AdjC" in bars.columns and "C" not in bars.columns else ""
    bar = {name: prefix + theirs for name, theirs in _BAR.items()}
    rows, faults = _read(bars, dates=("Date",), numbers=(*bar.values(), "Va", "AdjFactor", "ExRT"))
    faults["no_date"] = pl.col("Date").is_null()
    faults["bad_factor"] = pl.col("AdjFactor") <= 0
    kept = sift(rows, faults)
    exact = 1 / pl.col("AdjFactor")
    # A three-for-one split arrives as 0.333333.
    ratio = pl.when(exact > 1).then(exact.round_sig_figs(6)).otherwise(exact)
    is_rights = pl.col("ExRT") == _RIGHTS_ISSUE
    renamed = kept.rows.select(
        "code",
        **bar,
        date="Date",
        traded_value="Va",
        split_ratio=pl.when(is_rights).then(1.0).otherwise(ratio),
        price_factor=pl.when(is_rights).then(ratio),
        adjusted_on=pl.when(bool(prefix)).then(pl.col("Date").max()),
    )
    return Converted(PRICES.conform(renamed), kept.left_out)


def statements(
    summary: pl.DataFrame, earlier: pl.DataFrame | None = None, splits: pl.DataFrame | None = None
) -> Converted:
    """Results and forecast revisions, with ids that sort by the time of disclosure.

    Parent-only results count unless consolidated ones for the period are out, and parent-only
    forecasts only for a company whose latest results were parent-only. `earlier` holds the
    `scopes` of disclosures from before `summary`. `splits` put forecast dividends on one basis.
    """
    rows, faults = _read_summary(summary)
    known = pl.concat(
        [pl.DataFrame(schema=SCOPES) if earlier is None else earlier, scopes(summary)]
    )
    faults["parent_only"] = (pl.col("is_results") & ~pl.col("is_consolidated")) & (
        pl.col("consolidated_on") <= pl.col("disclosed_on")
    )
    kept = sift(_with_scope(rows, known), faults)
    documents = kept.rows.sort("code", "disclosed_on", "disclosure_id", maintain_order=True)
    if splits is not None:
        documents = documents.with_columns(dividends.yearly_forecast(documents, splits))
    return Converted(STATEMENTS.conform(_figures(documents)), kept.left_out)


def scopes(summary: pl.DataFrame) -> pl.DataFrame:
    """For each disclosure of results, whether it was consolidated."""
    rows = sift(*_read_summary(summary)).rows
    return rows.filter("is_results").select(SCOPES.names()).unique(maintain_order=True)


def topix(bars: pl.DataFrame) -> pl.DataFrame:
    """The index's days that have a close, in order."""
    rows, _ = _read(bars, dates=("Date",), numbers=("O", "C"))
    renamed = rows.select(index=pl.lit(TOKYO.index), date="Date", close="C", open="O")
    known = renamed.filter(pl.col("date").is_not_null(), pl.col("close") > 0)
    return INDEXES.in_order(known.unique("date", keep="last"))


def results_dates(notices: pl.DataFrame) -> Converted:
    """The days that companies have named for their results. `period` is `1Q` to `3Q`, or `FY`."""
    rows, faults = _read(notices, texts=("FQName",), dates=("PubDate", "SchDate"))
    return _announcements(rows.with_columns(period="FQName", due_on="SchDate"), "results", faults)


def dividend_notices(notices: pl.DataFrame) -> Converted:
    """Dividends as forecast or decided. `period` is the month of the record date, as `2025-03`."""
    rows, faults = _read(
        notices,
        texts=("PubTime", "RefNo", "StatCode"),
        dates=("PubDate", "RecDate", "ExDate"),
        numbers=("DivRate",),
    )
    stands = pl.col("StatCode").ne_missing(_DELETION)
    # A notice that is deleted and issued anew at the same minute stands.
    rows = rows.sort(pl.col("PubTime").str.pad_start(8, "0"), stands, "RefNo").with_columns(
        period=pl.col("RecDate").dt.strftime("%Y-%m"),
        due_on=pl.when(stands).then("ExDate"),
        dividend=pl.when(stands).then("DivRate"),
    )
    return _announcements(rows, "dividend", faults)


def _announcements(rows: pl.DataFrame, event: str, faults: dict[str, pl.Expr]) -> Converted:
    faults["no_date_or_period"] = pl.any_horizontal(pl.col("PubDate", "period").is_null())
    kept = sift(rows.with_columns(announced_on="PubDate", event=pl.lit(event)), faults)
    latest = kept.rows.unique(ANNOUNCEMENTS.key, keep="last", maintain_order=True)
    return Converted(ANNOUNCEMENTS.conform(latest), kept.left_out)


def _read_summary(summary: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, pl.Expr]]:
    rows, faults = _read(
        summary,
        texts=("DiscTime", "DiscNo", "DocType", "CurPerType"),
        dates=("DiscDate", "CurPerSt", "CurPerEn", *_YEAR_ENDS),
        numbers=STATEMENT_NUMBERS,
    )
    kind = pl.col("DocType")
    has_actuals = pl.any_horizontal(pl.col(_ACTUALS.values()).is_not_null())
    is_results = kind.str.contains(_STATEMENT_TYPES).fill_null(has_actuals)
    # The vendor's numbers follow the drafting of a disclosure, not its release.
    order = pl.concat_str(
        pl.col("DiscTime").str.pad_start(8, "0"), "DiscNo", separator=" ", ignore_nulls=True
    )
    rows = rows.with_columns(
        disclosed_on="DiscDate",
        disclosure_id=order.replace("", None),
        period_start=pl.when(is_results).then("CurPerSt"),
        period_end=pl.when(is_results).then("CurPerEn"),
        is_results=is_results,
        is_consolidated=~kind.str.contains("NonConsolidated").fill_null(False),
    )
    has_period = (pl.col("period_start") <= pl.col("period_end")).fill_null(False)
    return rows, faults | {
        "no_date": pl.col("disclosed_on").is_null(),
        "reit_disclosure": kind.str.contains("REIT"),
        "unknown_document": ~is_results & ~kind.is_in(_REVISION_TYPES),
        "no_period": is_results & ~has_period,
    }


def _with_scope(rows: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """Add when the row's period was first `consolidated_on`, and if its filer `is_parent_only`."""
    period = ("code", "period_end")
    first = (
        known.filter("is_consolidated")
        .group_by(period)
        .agg(consolidated_on=pl.col("disclosed_on").min())
    )
    filers = (
        known.sort("disclosed_on", "period_end", "is_consolidated")
        .with_columns(pl.col("is_consolidated").cum_max().over(period))
        .select("code", "disclosed_on", is_parent_only=~pl.col("is_consolidated"))
    )
    return (
        rows.join(first, period, how="left", maintain_order="left")
        .sort("disclosed_on", maintain_order=True)
        .join_asof(filers, on="disclosed_on", by="code", check_sortedness=False)
    )


def _figures(documents: pl.DataFrame) -> pl.DataFrame:
    """A row for each document, and a second one for a revision of the next year's forecast."""
    is_annual = (pl.col("CurPerType") == "FY").fill_null(pl.col("CurPerEn") == pl.col("CurFYEn"))
    is_annual = pl.col("is_results") & is_annual.fill_null(False)
    this_year, next_year = _forecast(0), _forecast(1)
    actuals = {name: pl.col(theirs) for name, theirs in _ACTUALS.items()} | {
        "equity": pl.coalesce("ShEq", "Eq"),
        "shares_outstanding": pl.col("ShOutFY") - pl.col("TrShFY").fill_null(0),
        "dividend_per_share": pl.when(is_annual).then("DivAnn"),
        "dividend_total": pl.when(is_annual).then("DivTotalAnn"),
    }
    main = documents.with_columns(
        *(pl.when("is_results").then(value).alias(name) for name, value in actuals.items()),
        forecast=pl.when(is_annual).then(next_year).otherwise(this_year),
    )
    ahead = documents.filter(~pl.col("is_results")).with_columns(forecast=next_year)
    ahead = ahead.unnest("forecast").filter(pl.any_horizontal(pl.col(*_FORECASTS).is_not_null()))
    return pl.concat([main.unnest("forecast"), ahead], how="diagonal")


def _forecast(years_ahead: int) -> pl.Expr:
    figures = (
        pl.coalesce(group, *map(pl.when("is_parent_only").then, parent)).alias(name)
        for name, years in _FORECASTS.items()
        for group, *parent in [years[years_ahead]]
    )
    return pl.struct(*figures, forecast_year_end=_YEAR_ENDS[years_ahead])


def _read(
    frame: pl.DataFrame,
    texts: Sequence[str] = (),
    dates: Sequence[str] = (),
    numbers: Sequence[str] = (),
) -> tuple[pl.DataFrame, dict[str, pl.Expr]]:
    """The named columns typed, with `code` as people write it, and the faults of any table."""
    given = frame.select(
        (pl.col(name) if name in frame.columns else pl.repeat(None, pl.len()))
        .cast(pl.String)
        .str.strip_chars()
        .replace("", None)
        .alias(name)
        for name in ("Code", *texts, *dates, *numbers)
    )
    typed = {name: _date(pl.col(name)) for name in dates}
    typed |= {name: _number(pl.col(name)) for name in numbers}
    # A dash stands for what is undecided.
    unreadable = ((pl.col(name) != "-") & value.is_null() for name, value in typed.items())
    code = pl.col("Code").str.to_uppercase()
    rows = given.with_columns(
        **typed, code=code.str.head(4), is_unreadable=pl.any_horizontal(unreadable)
    )
    return rows, {
        "not_a_code": ~code.str.contains("^[0-9][0-9A-Z]{3}[0-9]?$").fill_null(False),
        "class_share": ~code.str.slice(4).is_in(["", "0"]),
        "unreadable_cell": pl.col("is_unreadable"),
    }


def _date(text: pl.Expr) -> pl.Expr:
    forms = ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d")
    return pl.coalesce(text.str.head(10).str.to_date(form, strict=False) for form in forms)


def _number(text: pl.Expr) -> pl.Expr:
    value = text.str.replace_all(",", "", literal=True).cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)
