"""What each company's statements said, as of each day on which it disclosed something.

1. Every such day gets its own *view*: the disclosures up to it, in the order in which they apply.
2. A view yields the latest balances, dividend and forecasts, and the end of each flow.
3. `statements.Flows` finds the twelve months to those ends, and the twelve before.

Beyond each flow's twelve months and each balance, only what a metric reads is computed.
"""

from datetime import date

import polars as pl

from meigara.market.history import MarketHistory
from meigara.market.tables import BALANCE_ITEMS, FLOW_ITEMS, FORECAST_ITEMS
from meigara.screening.definitions import UNTIL
from meigara.screening.metrics import INPUTS
from meigara.screening.splits import on_original_basis
from meigara.screening.statements import IS_FULL_YEAR, ITEM_LIFE, REPORTS_ACTUALS, YEAR, Flows

# Statements say nothing once their latest period ended this long ago. That keeps all that a day
# can depend on within the years of statements that a `MarketHistory` holds.
STATEMENT_LIFE = pl.duration(days=730)
# An item's life, then two years and three quarters for the pieces of the year before.
_REACH = pl.duration(days=400 + 1020)
# A 52-week year may end some days before the date that its forecast named.
_YEAR_END_SLACK = pl.duration(days=14)

# Each figure that is taken as last given, and its column on the original share basis.
_LATEST = {name: name for name in BALANCE_ITEMS} | {
    "shares_outstanding": "original_shares",
    "dividend_per_share": "original_dividend",
}
_DATED = {name: name for name in FLOW_ITEMS} | {
    name: column for name, column in _LATEST.items() if f"{name}_end" in INPUTS
}
_FORECASTS = [
    name
    for name in FORECAST_ITEMS
    if name == "forecast_net_income" or not INPUTS.isdisjoint((name, f"{name}_end"))
]
_READ = (
    *("disclosed_on", "period_start", "period_end", *FLOW_ITEMS, *_LATEST.values()),
    *("forecast_year_end", *_FORECASTS),
)
_FORECAST_END = pl.col("forecast_net_income_end")
# A change of fiscal year makes a forecast for fewer or more months, which is not growth.
_FORECAST_BASE_END = pl.when(
    (_FORECAST_END - pl.col("last_year_end")).dt.total_days().is_between(*YEAR)
).then("last_year_end")
# Each twelve-month figure: its flow, and the end of its months.
_TRAILING = {f"{flow}_ttm": (flow, pl.col(f"{flow}_end")) for flow in FLOW_ITEMS} | {
    name: (flow, pl.min_horizontal(f"{item}_end" for item in items))
    for name in sorted(INPUTS)
    for flow, *items in [name.split(UNTIL)]
    if items
}
_YEAR_BEFORE = {
    f"{flow}_year_before": (flow, pl.col(f"{flow}_ttm_start") - pl.duration(days=1))
    for flow in FLOW_ITEMS
    if f"{flow}_year_before" in INPUTS
}


def with_fundamentals(rows: pl.DataFrame, history: MarketHistory) -> pl.DataFrame:
    """Add to rows sorted by code and date the figures that were known on each date."""
    first, last = rows.select(first=pl.min("date"), last=pl.max("date")).row(0)
    figures = _figures(history, first or history.last, last or history.last)
    views = rows.select("code", "date").join_asof(
        figures.select("code", "known_on", "period_end", "view"),
        left_on="date",
        right_on="known_on",
        by="code",
        check_sortedness=False,
    )
    is_alive = pl.col("period_end") >= pl.col("date") - STATEMENT_LIFE
    view = views.select(pl.when(is_alive).then("view")).to_series()
    return rows.hstack(figures.select(pl.exclude("code").gather(view)))


def _figures(history: MarketHistory, first: date, last: date) -> pl.DataFrame:
    """A row for each view that holds on some day of the range, in the order of their numbers."""
    statements = on_original_basis(history.statements, history.splits).filter(
        pl.col("disclosed_on") <= last
    )
    statements = statements.with_columns(pl.when(REPORTS_ACTUALS).then("period_end"))
    views = _views(statements.with_row_index("order"), first)
    rows = views.select("view", "latest_end", order="rows").explode("order")
    rows = rows.hstack(statements.select(_READ)[rows["order"]])
    reported = rows.filter(pl.col("period_end") >= pl.col("latest_end") - _REACH).sort(
        "view", "period_end", "order"
    )
    figures = views.drop("rows")
    for item in _FORECASTS:
        figures = figures.join(_forecast(rows, item), "view", how="left")
    figures = figures.join(_latest(reported, figures), "view", how="left").sort("view")
    figures = figures.with_columns(forecast_base_end=_FORECAST_BASE_END)
    flows = Flows(_periods(reported))
    for asked in (_TRAILING, _YEAR_BEFORE):
        figures = _with_twelve_months(figures, flows, asked)
    return figures.rename({"latest_end": "period_end"})


def _views(statements: pl.DataFrame, first: date) -> pl.DataFrame:
    """Each view's day, the latest period in it, and the `rows` of `statements` that it holds."""
    stock, disclosed, row = pl.col("stock"), pl.col("disclosed_on"), pl.col("order")
    following = pl.when(stock.shift(-1) == stock).then(disclosed.shift(-1)).otherwise(date.max)
    return (
        statements.with_columns(stock=pl.col("code").rle_id().set_sorted())
        .with_columns(
            latest_end=pl.col("period_end").cum_max().forward_fill().over(stock),
            first_row=row.first().over(stock),
        )
        .filter(following > first, following > disclosed)
        .select(
            "code",
            "latest_end",
            known_on=disclosed,
            rows=pl.int_ranges("first_row", row + 1, dtype=pl.get_index_type()),
        )
        .with_row_index("view")
    )


def _forecast(rows: pl.DataFrame, item: str) -> pl.DataFrame:
    """The newest forecast for a year not yet reported; of one day's, that for the nearest year."""
    year_end = pl.col("forecast_year_end")
    return (
        rows.select("view", "order", "disclosed_on", "latest_end", year_end, item)
        .filter(
            pl.col(item).is_not_null(),
            pl.col("disclosed_on") >= pl.col("latest_end") - ITEM_LIFE,
            year_end > pl.col("latest_end") + _YEAR_END_SLACK,
        )
        .sort("disclosed_on", year_end, "order", descending=[False, True, False])
        .unique("view", keep="last")
        .select("view", item, year_end.alias(f"{item}_end"))
    )


def _latest(reported: pl.DataFrame, forecasts: pl.DataFrame) -> pl.DataFrame:
    end = pl.col("period_end")
    to_forecast_end = (_FORECAST_END - end).dt.total_days()
    ends_year = IS_FULL_YEAR | to_forecast_end.is_between(*YEAR)
    return (
        reported.filter(end >= pl.col("latest_end") - ITEM_LIFE)
        .join(forecasts.select("view", _FORECAST_END), "view", maintain_order="left")
        .select(
            "view",
            *_LATEST.values(),
            *(
                pl.when(pl.col(column).is_not_null()).then(end).alias(f"{name}_end")
                for name, column in _DATED.items()
            ),
            last_year_end=pl.when(ends_year, pl.col("net_income").is_not_null()).then(end),
            reported_on="disclosed_on",
        )
        .group_by("view")
        .agg(pl.all().last(ignore_nulls=True))
    )


def _series(item: str) -> pl.Expr:
    return (pl.col("view") * len(FLOW_ITEMS) + FLOW_ITEMS.index(item)).alias("series")


def _periods(reported: pl.DataFrame) -> pl.DataFrame:
    periods = reported.group_by("view", "period_start", "period_end").agg(
        pl.col(FLOW_ITEMS).last(ignore_nulls=True)
    )
    return pl.concat(
        periods.select(_series(item), "period_start", "period_end", amount=item)
        for item in FLOW_ITEMS
    )


def _with_twelve_months(
    figures: pl.DataFrame, flows: Flows, asked: dict[str, tuple[str, pl.Expr]]
) -> pl.DataFrame:
    ends = pl.concat(figures.select(_series(item), period_end=end) for item, end in asked.values())
    found = flows.over(ends, YEAR)
    for index, name in enumerate(asked):
        part = found.slice(index * figures.height, figures.height)
        figures = figures.hstack(part.rename({"amount": name, "period_start": f"{name}_start"}))
    return figures
