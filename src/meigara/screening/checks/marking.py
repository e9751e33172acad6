"""What findings do to a day's features."""

from collections.abc import Iterable
from datetime import date

import polars as pl

from meigara.market.calendar import TradingCalendar
from meigara.screening.checks.findings import FINDING, IS_UNSOUND, as_findings
from meigara.screening.metrics import METRICS, RATIOS, WINDOWS

_STORED = ("kind", "item", "date", "period_end", "multiple")
# No company's market cap is further from its total assets than this, either way.
_SCALE = 2000
_HIGHEST_YIELD = 0.1
# Two quarters, in the shortest of fiscal calendars.
_HALF_A_YEAR = pl.duration(days=168)
_VALUATIONS = [name for name, each in METRICS.items() if each.uses_price and name not in WINDOWS]
# A dividend is a year old at the best of times, or else comes from the prices' ex-dates.
_OF_STATEMENTS = [name for name in RATIOS if name not in (*WINDOWS, "dividend_yield")]


def marked(
    features: pl.DataFrame, findings: pl.DataFrame, calendar: TradingCalendar
) -> pl.DataFrame:
    """The features with their `doubts`, and null where a finding makes them false."""
    days = features.select("code", "period_end", day="date").with_row_index("place")
    first = features["date"].min() or date.min
    holds = (pl.col("day") >= pl.col("since")) & (pl.col("day") < pl.col("until")).fill_null(True)
    current = findings.filter((pl.col("until") > first).fill_null(True))
    standing = current.join(days, "code", suffix="_reported").filter(holds)
    standing = _with_outdated(_with_splits_in_prices(standing, features), features)
    features = _without_falsified(features, standing.filter(kind="unrecorded_split"), calendar)
    features = _without(features, _VALUATIONS, standing.filter(kind="split_in_prices")["place"])
    features = _without(features, _OF_STATEMENTS, standing.filter(kind="outdated")["place"])

    own = _of_rows(features).join(standing.filter(IS_UNSOUND), "place", "anti")
    doubts = (
        pl.concat([standing, own], how="diagonal")
        .sort("place", ~IS_UNSOUND, "since", "kind", "item", "row")
        .unique(["place", "kind", "item", "date"], keep="last", maintain_order=True)
        .group_by("place")
        .agg(doubts=pl.struct(_STORED).struct.json_encode())
        .with_columns(doubts="[" + pl.col("doubts").list.join(",") + "]")
    )
    column = pl.Series("doubts", dtype=pl.String).clear(features.height)
    return features.with_columns(column.scatter(doubts["place"], doubts["doubts"]))


def of_features(marked: pl.DataFrame) -> pl.DataFrame:
    """The findings among one day's `doubts` that it took the features to make."""
    stored = pl.List(pl.Struct({name: FINDING[name] for name in _STORED}))
    doubts = marked.select("code", pl.col("doubts").str.json_decode(stored)).explode("doubts")
    kinds = ("missing_quarters", "odd_scale", "split_in_prices", "outdated")
    return as_findings(doubts.unnest("doubts").filter(pl.col("kind").is_in(kinds)))


def _of_rows(features: pl.DataFrame) -> pl.DataFrame:
    """The findings that a day's row shows by itself, each with its `place` among the rows."""
    rows = features.select(
        "code",
        "period_end",
        place=pl.row_index(),
        multiple=pl.col("market_cap") / pl.when(pl.col("total_assets") > 0).then("total_assets"),
        lacks_year=pl.col("period_end").is_not_null() & pl.col("net_income_ttm").is_null(),
    )
    parts = {
        "missing_quarters": rows.filter("lacks_year").drop("multiple"),
        "odd_scale": rows.filter(~pl.col("multiple").is_between(1 / _SCALE, _SCALE)),
    }
    return pl.concat(
        as_findings(part.with_columns(kind=pl.lit(kind))).with_columns(part["place"])
        for kind, part in parts.items()
    )


def _with_splits_in_prices(standing: pl.DataFrame, features: pl.DataFrame) -> pl.DataFrame:
    """A `dividend_drop` may be a split that the prices have and the statements lack.

    The old dividend then yields too much to believe, and yet profit per share covers it.
    """
    paid, earned = features.select("dividend_yield", "earnings_yield")[standing["place"]]
    is_split = (pl.col("kind") == "dividend_drop") & (paid > _HIGHEST_YIELD) & (earned > paid)
    return standing.with_columns(
        kind=pl.when(is_split).then(pl.lit("split_in_prices")).otherwise("kind")
    )


def _with_outdated(standing: pl.DataFrame, features: pl.DataFrame) -> pl.DataFrame:
    """An `overdue` company is `outdated` once the median company has reported half a year further.

    Half of its twelve months are then other months than its peers', beside a price that has moved
    on. Where the whole market's statements are late, like is still ranked with like.
    """
    usual = features.group_by(day="date").agg(usual_end=pl.col("period_end").median().dt.date())
    is_behind = pl.col("period_end_reported") <= pl.col("usual_end") - _HALF_A_YEAR
    return standing.join(usual, "day", maintain_order="left").with_columns(
        kind=pl.when(pl.col("kind") == "overdue", is_behind)
        .then(pl.lit("outdated"))
        .otherwise("kind")
    )


def _without(features: pl.DataFrame, names: Iterable[str], places: pl.Series) -> pl.DataFrame:
    if places.is_empty():
        return features
    is_kept = pl.repeat(True, features.height, eager=True).scatter(places, False)
    return features.with_columns(pl.when(is_kept).then(pl.col(names)))


def _without_falsified(
    features: pl.DataFrame, splits: pl.DataFrame, calendar: TradingCalendar
) -> pl.DataFrame:
    """Null the windows that span a split, and the valuations until a later period is reported."""
    if splits.is_empty():
        return features
    unreported = splits.remove(pl.col("period_end_reported") >= pl.col("date"))
    features = _without(features, _VALUATIONS, unreported["place"])
    for name, window in WINDOWS.items():
        if name != "traded_value_20":  # the one window that a split leaves as it was
            ends = {day: calendar.shift(day, window.days) for day in splits["date"].unique()}
            spanning = splits.filter(pl.col("day") < pl.col("date").replace_strict(ends))
            features = _without(features, [name], spanning["place"])
    return features
