"""Figures that are far from the last accepted one: share counts that jump, and slips of a unit.

As with closes, a figure is judged against the last that was accepted. So the return to normal is
no finding, and a wrong figure that is repeated stays wrong, until it is confirmed or has stood
for long. The functions take statements with `row`, `stock` and `is_confirmed`.
"""

from collections.abc import Iterator
from datetime import date
from typing import Any

import polars as pl

from meigara.market.tables import FLOW_ITEMS, STATEMENTS
from meigara.screening.checks.findings import FINDING, as_findings, before, carried
from meigara.screening.statements import PERIOD_DAYS

AMOUNTS = [
    field.name for field in STATEMENTS.fields if field.unit == "money" and field.kind != "detail"
]

# A missed 2-for-1 split, less some buybacks; and the same for 3-for-2, which issues also reach.
_JUMP, _CHANGE = 1.8, 1.45
# Hundred millions of yen for millions is the smallest slip, but only assets never move so far.
_ASSETS_SLIP, _THOUSAND, _MILLION = 50.0, 400.0, 1e5
# A profit can come near to nothing, so it must come nearer to a thousandth.
_PROFIT_THOUSAND = 700.0
# These do not fall to a thousandth from a steady level. Debt, buybacks and the like can.
_EARNINGS = ("sales", "gross_profit", "operating_profit", "ordinary_profit", "net_income")
_SHARES_LAPSE_DAYS, _AMOUNTS_LAPSE_DAYS = 340, 705  # a year and two, less a report's leeway

_VALUE = pl.col("value")
_KEYS = ("row", "stock", "code", "disclosed_on", "period_end", "is_confirmed")


def share_jumps(statements: pl.DataFrame, splits_known_from: pl.Expr) -> pl.DataFrame:
    """Findings on `original_shares`, the counts with the recorded splits taken out.

    New shares that were paid for are no finding: equity or assets rose by at least the square root
    of their multiple. Nor is a jump that was disclosed before `splits_known_from`.
    """
    counts = statements.filter(pl.col("original_shares") > 0).select(
        *_KEYS,
        value="original_shares",
        equity=pl.when(pl.col("equity") > 0).then("equity"),
        assets="total_assets",
        is_unknowable=pl.col("disclosed_on") < splits_known_from,
    )
    step = _VALUE / before(_VALUE)

    def is_paid_for(lag: int) -> pl.Expr:
        rises = (pl.col(name) / before(pl.col(name), lag) for name in ("equity", "assets"))
        return ((step > 1) & (pl.max_horizontal(rises) >= step.sqrt())).fill_null(False)

    is_plausible = step.is_between(1 / _THOUSAND, _THOUSAND).fill_null(True)
    counts = counts.with_columns(
        low=1 / _JUMP,
        high=_JUMP,
        is_excused=is_plausible & (pl.col("is_unknowable") | is_paid_for(1)),
    )
    jumps = _far(counts, _SHARES_LAPSE_DAYS)
    is_slip = ~pl.col("multiple").is_between(1 / _THOUSAND, _THOUSAND)
    jumps = jumps.with_columns(
        kind=pl.when(is_slip).then(pl.lit("unit_slip")).otherwise(pl.lit("share_jump"))
    )
    # An average count follows a merger by up to a year, hence the longer look back.
    changes = (
        counts.join(jumps, "row", "anti", maintain_order="left")
        .with_columns(multiple=step, date="disclosed_on", kind=pl.lit("share_change"))
        .filter(
            ~step.is_between(1 / _CHANGE, _CHANGE),
            ~(_VALUE / before(_VALUE, 2)).is_between(1 / 1.2, 1.2).fill_null(False),
            ~pl.any_horizontal("is_excused", "is_confirmed", *map(is_paid_for, (2, 3, 4))),
        )
    )
    return as_findings(jumps, changes).with_columns(item=pl.lit("shares_outstanding"))


def unit_slips(statements: pl.DataFrame) -> pl.DataFrame:
    """Findings on amounts that are off by about a thousand or more. Flows are compared per day.

    A rise is a slip only if the amount exceeds the company's assets, since profit can rise from
    next to nothing. Two slips in one disclosure condemn all of its `amounts`.
    """
    assets = _slips(statements, "total_assets")
    is_sound = ~pl.col("row").is_in(assets["row"].implode())
    statements = statements.with_columns(size=carried(pl.when(is_sound).then("total_assets")))
    others = (
        _slips(statements.filter(pl.col("stock").is_in(stocks.implode())), item)
        for item, stocks in _far_ranging(statements).items()
    )
    slips = pl.concat([assets, *others]).with_columns(kind=pl.lit("unit_slip"))
    item = pl.when(pl.len() > 1).then(pl.lit("amounts")).otherwise(pl.first("item"))
    by_row = slips.group_by("row").agg(pl.exclude("item").first(), item=item)
    return as_findings(by_row)


def _far_ranging(statements: pl.DataFrame) -> dict[str, pl.Series]:
    """By amount other than assets, the few stocks whose figures lie far enough apart for a slip."""
    items = [item for item in AMOUNTS if item != "total_assets" and statements[item].count()]
    days = pl.col("days")
    sizes = (pl.col(item).abs() / (days if item in FLOW_ITEMS else 1) for item in items)
    ranges = (
        statements.lazy()
        .with_columns(days=PERIOD_DAYS)
        .select("stock", *sizes)
        .with_columns(pl.when(pl.col(items) > 0).then(pl.col(items)))
        .group_by("stock")
        .agg(pl.col(items).max() / pl.col(items).min() > _THOUSAND - 1)
        .collect(engine="in-memory")
    )
    return {item: ranges["stock"].filter(ranges[item]) for item in items if ranges[item].any()}


def _slips(statements: pl.DataFrame, item: str) -> pl.DataFrame:
    amount, line = pl.col(item).abs(), item.removeprefix("forecast_")
    low, high, is_excused = pl.lit(0.0), _THOUSAND, pl.lit(False)
    if item == "total_assets":
        low, high = pl.lit(1 / _ASSETS_SLIP), _ASSETS_SLIP
    else:
        is_small = (amount <= pl.col("size")).fill_null(line not in ("sales", "equity"))
        is_excused = is_small & (before(_VALUE) < _VALUE)
    if line in (*_EARNINGS, "equity"):
        is_steady = (_VALUE / before(_VALUE)).is_between(1 / 2, 2).fill_null(True)
        least = 1 / (_THOUSAND if line in ("sales", "equity") else _PROFIT_THOUSAND)
        low = pl.when(is_steady).then(least).otherwise(1 / _MILLION)
    elif item in ("operating_cash_flow", "cash"):
        low = pl.lit(1 / _MILLION)
    days = PERIOD_DAYS if item in FLOW_ITEMS else pl.lit(1)
    figures = (
        statements.lazy()
        .filter(amount > 0, days > 0)
        .with_columns(value=amount / days)
        .select(*_KEYS, "value", low=low, high=high, is_excused=is_excused)
        .collect(engine="in-memory")
    )
    return _far(figures, _AMOUNTS_LAPSE_DAYS).with_columns(item=pl.lit(item))


def _far(figures: pl.DataFrame, lapse_days: int) -> pl.DataFrame:
    """The figures that are not accepted, with their `multiple` of the last one that was.

    `low` and `high` are the multiples of a figure within which the next must lie. Only a stock
    with a step beyond them is gone through figure by figure.
    """
    is_usual = (_VALUE / before(_VALUE)).is_between(before(pl.col("low")), "high")
    stocks = figures.filter(~is_usual, ~pl.col("is_excused"))["stock"]
    doubted = figures.filter(pl.col("stock").is_in(stocks.implode()))
    schema = {name: FINDING[name] for name in ("row", "multiple", "date", "earlier_from")}
    verdicts = pl.DataFrame(list(_verdicts(doubted, lapse_days)), schema, orient="row")
    return verdicts.join(doubted.select("row", "code", "period_end", since="disclosed_on"), "row")


def _verdicts(figures: pl.DataFrame, lapse_days: int) -> Iterator[tuple[int, float, date, date]]:
    """Each refused row and its multiple, the day its level began, and the day the accepted did."""

    def is_near(figure: dict[str, Any], other: dict[str, Any]) -> bool:
        return bool(other["low"] <= figure["value"] / other["value"] <= figure["high"])

    for accepted, *later in figures.rows_by_key("stock", named=True).values():
        accepted_from, refused = accepted["disclosed_on"], None
        for figure in later:
            day = figure["disclosed_on"]
            if not is_near(figure, accepted):
                refused = refused if refused and is_near(figure, refused) else figure
                has_lasted = (day - refused["disclosed_on"]).days > lapse_days
                is_excused = figure is refused and figure["is_excused"]  # only its own step is
                if not (has_lasted or is_excused or figure["is_confirmed"]):
                    multiple = figure["value"] / accepted["value"]
                    yield figure["row"], multiple, refused["disclosed_on"], accepted_from
                    continue
                accepted_from = day
            accepted, refused = figure, None
