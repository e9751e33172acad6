"""What each company's statements said, as of each day on which it disclosed something.

1. Every such day gets its own *view*: the disclosures up to it, in the order in which they apply.
2. A view yields the latest balances, dividend and forecasts, and the end of each flow.
3. `flows.Flows` finds the twelve months to those ends, and the twelve before, from the
   periods that no recast has outdated.
4. Core net income is net income without its one-off gains, over each of those spans.

Beyond each flow's twelve months and each balance, only what a metric reads is computed.
"""

from datetime import date

import polars as pl

from meigara.market.filed_figures import IS_FILED
from meigara.market.history import MarketHistory
from meigara.market.tables import BALANCE_ITEMS, FLOW_ITEMS, FORECAST_ITEMS
from meigara.screening.core_profit import capped, outlying_quarters
from meigara.screening.definitions import CORE, REVISION_DAYS, UNTIL
from meigara.screening.flows import Flows
from meigara.screening.forecasts import first_forecast, standing_forecasts
from meigara.screening.metrics import INPUTS
from meigara.screening.progress import progress_gaps
from meigara.screening.recasts import on_latest_basis, recasts
from meigara.screening.splits import on_original_basis
from meigara.screening.statements import IS_FULL_YEAR, ITEM_LIFE, QUARTER, REPORTS_ACTUALS, YEAR

# Statements say nothing once their latest period ended this long ago. That keeps all that a day
# can depend on within the years of statements that a `MarketHistory` holds.
STATEMENT_LIFE = pl.duration(days=730)
# Two years of quarters, the eight before those, and a year for an item that lags.
_REACH = pl.duration(days=5 * 364)
# All that a flow's latest twelve months can need: an item's life, then a year and three quarters.
_TRAILING_REACH = pl.duration(days=400 + 660)

# Each figure that is taken as last given, and its column on the original share basis.
_LATEST = {name: name for name in BALANCE_ITEMS} | {
    "shares_outstanding": "original_shares",
    "dividend_per_share": "original_dividend",
}
_DATED = {name: name for name in FLOW_ITEMS} | {
    name: column for name, column in _LATEST.items() if f"{name}_end" in INPUTS
}
_REVISED = [name for name in FORECAST_ITEMS if f"{name}_before" in INPUTS]
_DAYS = ("disclosed_on", "reported_on", "period_start", "period_end")
_READ = (*_DAYS, *FLOW_ITEMS, *_LATEST.values())
_FORECAST_END = pl.col("forecast_year_end")
# A change of fiscal year makes a forecast for fewer or more months, which is not growth.
_FORECAST_DAYS = (_FORECAST_END - pl.col("last_year_end")).dt.total_days()
_FOLLOWS_LAST_YEAR = _FORECAST_DAYS.is_between(*YEAR)
_IS_ODD_YEAR = (~_FOLLOWS_LAST_YEAR & (2 * YEAR[0] > _FORECAST_DAYS)).fill_null(False)
# Each twelve-month figure: its flow, and the end of its months.
_TRAILING = {f"{flow}_ttm": (flow, pl.col(f"{flow}_end")) for flow in FLOW_ITEMS} | {
    name: (flow, pl.min_horizontal(f"{item}_end" for item in items))
    for name in sorted(INPUTS)
    for flow, *items in [name.split(UNTIL)]
    if items
}
_YEAR_BEFORE = {
    f"{flow}_year_before": (flow, pl.col(f"{ttm}_ttm_start") - pl.duration(days=1))
    for flow, ttm in ({flow: flow for flow in FLOW_ITEMS} | {CORE: "net_income"}).items()
    if f"{flow}_year_before" in INPUTS
}
# The flows that are also read for earlier years.
_COMPARED = {flow for flow, _ in _YEAR_BEFORE.values()} | {
    *("sales", "operating_profit", "ordinary_profit", "net_income")
}
_CORE_ENDS = {name: end for name, (flow, end) in (_TRAILING | _YEAR_BEFORE).items() if flow == CORE}


def with_fundamentals(rows: pl.DataFrame, history: MarketHistory) -> pl.DataFrame:
    """Add to rows in the order of their dates the figures that were known on each date."""
    first, last = rows.select(first=pl.min("date"), last=pl.max("date")).row(0)
    statements = on_original_basis(history.statements, history.splits).filter(
        pl.col("disclosed_on") <= (last or history.last)
    )
    forecasts = standing_forecasts(statements, (*FORECAST_ITEMS, "forecast_basis")).with_columns(
        first_forecast(item).alias(f"{item}_first") for item in _REVISED
    )
    figures = _figures(statements, forecasts, first or history.last)
    views = rows.select("code", "date").join_asof(
        figures.select("code", "known_on", "period_end", "view"),
        left_on="date",
        right_on="known_on",
        by="code",
        check_sortedness=False,
    )
    is_alive = pl.col("period_end") >= pl.col("date") - STATEMENT_LIFE
    view = views.select(pl.when(is_alive).then("view")).to_series()
    # An unsound figure comes as NaN, so that no older one stands in for it.
    figures = figures.drop("code", "^.*_(start|ordinary)$").fill_nan(None)
    rows = rows.hstack(figures.select(pl.all().gather(view)))
    return _with_earlier_forecasts(rows, forecasts, history)


def _with_earlier_forecasts(
    rows: pl.DataFrame, forecasts: pl.DataFrame, history: MarketHistory
) -> pl.DataFrame:
    """Add `<forecast>_before`: the same year's, `REVISION_DAYS` ago or else as first given."""
    calendar = history.market.calendar
    earlier = {day: calendar.shift(day, -REVISION_DAYS) for day in rows["date"].unique()}
    then = rows.select(
        "code", disclosed_on=pl.col("date").replace_strict(earlier, return_dtype=pl.Date)
    ).join_asof(
        forecasts.select("code", "disclosed_on", _FORECAST_END, *_REVISED),
        on="disclosed_on",
        by="code",
        check_sortedness=False,
    )
    is_same_year = then["forecast_year_end"] == rows["forecast_year_end"]
    return rows.with_columns(
        pl.coalesce(pl.when(is_same_year).then(then[item]), f"{item}_first").alias(f"{item}_before")
        for item in _REVISED
    )


def _figures(statements: pl.DataFrame, forecasts: pl.DataFrame, first: date) -> pl.DataFrame:
    """A row for each view that holds on `first` or later, in the order of their numbers."""
    # A filing that only fills in earlier results does not make them any newer.
    is_first = pl.struct("code", "period_end").is_first_distinct()
    statements = statements.with_columns(
        pl.when(REPORTS_ACTUALS).then("period_end"),
        reported_on=pl.when(~IS_FILED | is_first).then("disclosed_on"),
    )
    views = _views(statements.with_row_index("order"), first)
    rows = views.select("view", "latest_end", order="rows").explode("order")
    rows = rows.hstack(statements.select(_READ)[rows["order"]])
    reported = rows.filter(pl.col("period_end") >= pl.col("latest_end") - _REACH).sort(
        "view", "period_end", "order"
    )
    forecasts = forecasts.drop("latest_end").rename({"disclosed_on": "known_on"})
    figures = views.drop("rows").join(forecasts, ["code", "known_on"])
    flows, ends = (
        Flows(_periods(reported)),
        reported.select("view", "period_end").unique(maintain_order=True),
    )
    for part in (
        _latest(reported, figures),
        _net_cash(reported),
        progress_gaps(figures, ends, flows, _series),
    ):
        figures = figures.join(part, "view", how="left")
    figures = figures.sort("view").with_columns(
        forecast_base_end=pl.when(_FOLLOWS_LAST_YEAR).then("last_year_end"),
        is_odd_year=_IS_ODD_YEAR,
    )
    recast, comparable = recasts(statements), flows
    if recast.height:
        comparable = Flows(_periods(on_latest_basis(reported, views, recast)))
    for asked in (_TRAILING, _YEAR_BEFORE):
        figures = _with_twelve_months(figures, comparable, asked)
    return _without_one_offs(figures, ends, flows).rename({"latest_end": "period_end"})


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
            reported_on="reported_on",
        )
        .group_by("view")
        .agg(pl.all().last(ignore_nulls=True))
    )


def _net_cash(reported: pl.DataFrame) -> pl.DataFrame:
    """Cash less debt, at the latest end of a period that gives both."""
    return (
        reported.select("view", "period_end", "latest_end", "cash", "debt")
        .filter(pl.col("period_end") >= pl.col("latest_end") - ITEM_LIFE)
        .group_by("view", "period_end", maintain_order=True)
        .agg(pl.col("cash", "debt").last(ignore_nulls=True))
        .select("view", net_cash=pl.col("cash") - pl.col("debt"))
        .drop_nulls()
        .unique("view", keep="last")
    )


def _series(item: str) -> pl.Expr:
    return (pl.col("view").cast(pl.Int64) + (FLOW_ITEMS.index(item) << 32)).alias("series")


def _periods(reported: pl.DataFrame) -> pl.DataFrame:
    given = [item for item in FLOW_ITEMS if item == "sales" or reported[item].count()]
    periods = reported.group_by("view", "period_start", "period_end", maintain_order=True).agg(
        pl.col(given).last(ignore_nulls=True), pl.first("latest_end")
    )
    recent = periods.filter(pl.col("period_end") >= pl.col("latest_end") - _TRAILING_REACH)
    return pl.concat(
        (periods if item in _COMPARED else recent).select(
            _series(item), "period_start", "period_end", amount=item
        )
        for item in given
    )


def _with_twelve_months(
    figures: pl.DataFrame, flows: Flows, asked: dict[str, tuple[str, pl.Expr]]
) -> pl.DataFrame:
    # Core net income starts as net income, with the ordinary profit to the same end beside it.
    core = {name: end for name, (flow, end) in asked.items() if flow == CORE}
    asked = asked | {name: ("net_income", end) for name, end in core.items()}
    asked |= {f"{name}_ordinary": ("ordinary_profit", end) for name, end in core.items()}
    ends = pl.concat(figures.select(_series(item), period_end=end) for item, end in asked.values())
    found = flows.over(ends, YEAR)
    for index, name in enumerate(asked):
        part = found.slice(index * figures.height, figures.height)
        figures = figures.hstack(part.rename({"amount": name, "period_start": f"{name}_start"}))
    return figures


def _without_one_offs(figures: pl.DataFrame, ends: pl.DataFrame, flows: Flows) -> pl.DataFrame:
    """Cap each core figure by ordinary profit, or else take out its outlying quarters' excess."""
    is_uncapped = pl.any_horizontal(
        pl.col(name).is_not_null() & pl.col(f"{name}_ordinary").is_null() for name in _CORE_ENDS
    )
    ends = ends.join(figures.filter(is_uncapped), "view", how="semi")
    quarters = ends.with_columns(
        flows.over(ends.with_columns(_series(item)), QUARTER)["amount"].alias(item)
        for item in ("sales", "net_income")
    )
    outlying = outlying_quarters(quarters, "view").select("view", "period_end", "one_off")
    outlying = outlying.join(figures, "view").sort("view", "period_end")
    for name, end in _CORE_ENDS.items():
        within = outlying.filter(pl.col("period_end").is_between(f"{name}_start", end))
        one_offs = within.group_by("view").agg(pl.sum("one_off"))
        one_off = pl.zeros(figures.height, eager=True).scatter(*one_offs)
        net, ordinary = pl.col(name), pl.col(f"{name}_ordinary")
        core = pl.when(ordinary.is_null()).then(net - one_off).otherwise(capped(net, ordinary))
        figures = figures.with_columns(core.alias(name))
    return figures
